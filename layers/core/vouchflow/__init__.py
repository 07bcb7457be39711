"""Vouchflow runs declarative AI workflows and shows its evidence."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vouchflow.client.vouchflow import Vouchflow

__all__ = ["Vouchflow"]


def __getattr__(name: str) -> object:
    # Every function and command imports this package, and most of them never need the client.
    if name == "Vouchflow":
        from vouchflow.client.vouchflow import Vouchflow

        return Vouchflow
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
