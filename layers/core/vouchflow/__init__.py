"""Vouchflow runs declarative AI workflows and shows its evidence."""
