"""What a workflow needs from the deployment, and whether that is there."""

from collections.abc import Iterable

from vouchflow.base.errors import ConflictError
from vouchflow.providers.manager import ProviderManager
from vouchflow.service import views
from vouchflow.workflow.definition import APPROVAL, Definition
from vouchflow.workflow.plan import Plan


def uses_of(definition: Definition) -> list[tuple[str, str | None]]:
    """Each capability with the provider that is pinned for it, research tools included."""
    uses: dict[tuple[str, str | None], None] = {}
    for step in definition.steps:
        uses[step.capability, step.provider] = None
        tools = step.input.get("tools") if step.capability == "llm.extract" else None
        if isinstance(tools, list):
            uses.update({(tool, None): None for tool in ("web.search", "web.extract") if tool in tools})
    return list(uses)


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
    found = readiness(providers, uses_of(plan.definition))
    if missing := [each for each in found if not each.available]:
        raise ConflictError(
            " ".join(each.message or "" for each in missing),
            code="no_provider",
            details=[each.model_dump() for each in missing],
        )
    return any(each.is_mock for each in found)


def require_prices(providers: ProviderManager, plan: Plan) -> None:
    """Refuse a plan with a call whose price is not known. Loading the prices is slow."""
    for capability, pinned in uses_of(plan.definition):
        if capability != APPROVAL:
            providers.require_prices(capability, pinned)
