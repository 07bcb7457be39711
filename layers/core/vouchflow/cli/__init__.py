"""The command line. A command's module, and all that it needs, is imported only when it runs."""
