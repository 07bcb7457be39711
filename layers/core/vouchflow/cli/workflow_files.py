"""Workflow files on their way to being run or saved."""

from pathlib import Path

from vouchflow.base.errors import ConflictError
from vouchflow.cli.failures import problems_in
from vouchflow.client.sources import Source
from vouchflow.client.vouchflow import Vouchflow
from vouchflow.service import views


def read_workflow(file: Path) -> Source:
    with problems_in(file):
        return Source(file)


async def save_draft(flow: Vouchflow, file: Path) -> views.Workflow:
    with problems_in(file):
        return await flow.draft(file)


async def require_providers(flow: Vouchflow, workflow: views.Workflow) -> list[views.Readiness]:
    """Refuse once, before many executions would each be refused."""
    readiness = (await flow.validate(workflow.definition)).readiness
    if missing := [each.message or each.capability for each in readiness if not each.available]:
        raise ConflictError(" ".join(missing), code="no_provider")
    return readiness
