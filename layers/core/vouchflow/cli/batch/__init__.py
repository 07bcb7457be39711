"""Many executions of one workflow: `run --each`, and the running half of `eval`."""
