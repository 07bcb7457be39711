"""The providers that ship with Vouchflow, written on the public SDK."""
