"""Judging executions against what their cases expect."""
