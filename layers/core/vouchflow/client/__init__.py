"""The Python API: one interface, over a local home or a deployment."""
