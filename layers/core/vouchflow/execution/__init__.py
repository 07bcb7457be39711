"""The scheduler, and everything that moves an execution from one state to the next."""
