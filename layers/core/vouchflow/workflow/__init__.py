"""Workflow definitions: reading them, checking them, and compiling them to run. No I/O but reading a file."""
