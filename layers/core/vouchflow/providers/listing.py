"""What is set up, and what each of the rest needs."""

from vouchflow.base.errors import ConflictError
from vouchflow.providers.builtin.table import MOCK
from vouchflow.providers.routing import Router
from vouchflow.providers.status import CapabilityStatus, ProviderHealth, ProviderStatus
from vouchflow.sdk import CAPABILITIES, Capability


def describe_providers(router: Router, health: list[ProviderHealth]) -> list[ProviderStatus]:
    by_name = {each.provider: each for each in health}
    return [
        ProviderStatus(
            name=name,
            type=plan.type,
            title=plan.definition.title,
            description=plan.definition.description,
            package=plan.package,
            version=plan.version,
            capabilities=list(plan.definition.capabilities),
            model=plan.settings.get("model"),
            configured=name in router.instances,
            missing=router.missing(plan, plan.definition.capabilities),
            is_mock=plan.definition is MOCK,
            health=by_name.get(name),
        )
        for name, plan in router.plans.items()
    ]


def describe_capabilities(router: Router) -> list[CapabilityStatus]:
    return [_describe(capability, router) for capability in CAPABILITIES.values()]


def _describe(capability: Capability, router: Router) -> CapabilityStatus:
    try:
        chain, message = router.chain(capability.name)[: None if capability.falls_back else 1], None
    except ConflictError as error:
        chain, message = [], error.message
    return CapabilityStatus(
        name=capability.name,
        description=capability.description,
        available=bool(chain),
        providers=[each.name for each in chain],
        is_mock=bool(chain) and chain[0].is_mock,
        message=message,
    )
