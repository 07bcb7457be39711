"""Finds the citations, quotations and figures in a value, and looks for each in the sources."""
