"""What a workflow needs from the deployment, and whether that is there."""

from collections.abc import Iterable

from vouchflow.base.errors import ConflictError
from vouchflow.providers.manager import ProviderManager
from vouchflow.service import views
from vouchflow.workflow.definition import APPROVAL
from vouchflow.workflow.plan import Plan


def readiness(providers: ProviderManager, uses: Iterable[tuple[str, str | None]]) -> list[views.Readiness]:
    return [_readiness_of(providers, capability, pinned) for capability, pinned in uses]


def _readiness_of(providers: ProviderManager, capability: str, pinned: str | None) -> views.Readiness:
    if capability == APPROVAL:
        return views.Readiness(capability=capability, available=True)
    try:
        route = providers.route(capability, pinned)
    except ConflictError as error:
        return views.Readiness(capability=capability, available=False, provider=pinned, message=error.message)
    return views.Readiness(
        capability=capability, available=True, provider=route.provider, is_mock=route.is_mock
    )


def require_ready(providers: ProviderManager, plan: Plan) -> bool:
    """Refuse a plan that could not run to its end. Gives whether any of it goes to the mock."""
    try:
        routes = [providers.route(*use) for use in plan.uses if use[0] != APPROVAL]
    except ConflictError:
        missing = [each for each in readiness(providers, plan.uses) if not each.available]
        raise ConflictError(
            " ".join(each.message or "" for each in missing),
            code="no_provider",
            details=[each.model_dump() for each in missing],
        ) from None
    return any(route.is_mock for route in routes)


def require_prices(providers: ProviderManager, plan: Plan) -> None:
    """Refuse a plan with a call whose price is not known. Loading the prices is slow."""
    for capability, pinned in plan.uses:
        if capability != APPROVAL:
            providers.require_prices(capability, pinned)
