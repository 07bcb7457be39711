"""Use cases, with their permissions and audit events: all that the API and the clients call."""
