import asyncio
import inspect
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any

from vouchflow.sdk import Setup


def adapter(module: str) -> Callable[[Setup], Awaitable[Any]]:
    """A `create` that imports a module of this package when first needed, and calls that module's own."""

    async def create(setup: Setup) -> Any:
        # A vendor's library can take seconds to import, which would stall every other step.
        loaded = await asyncio.to_thread(import_module, f"{__package__}.{module}")
        instance = loaded.create(setup)
        return await instance if inspect.isawaitable(instance) else instance

    return create
