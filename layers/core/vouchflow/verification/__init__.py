"""Checks an output against its schema and criteria, and traces it to its sources. Pure: no I/O."""
