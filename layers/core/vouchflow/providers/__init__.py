"""Calls providers for the engine: routing, retries, cost and guards, and the built-in providers."""
