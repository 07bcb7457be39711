"""The HTTP API: thin routes over the service, and the conventions that they all share."""
