import asyncio
import time

from msgspec.structs import replace

from vouchflow.base.errors import ConflictError, InvalidError, LimitError, NotFoundError, StaleVersionError
from vouchflow.base.ids import is_id, new_id
from vouchflow.base.jsondata import Json, JsonObject
from vouchflow.execution.assembly import Runtime
from vouchflow.execution.engine import LeftToTheSweep
from vouchflow.service import views
from vouchflow.service.access import Access
from vouchflow.service.callers import Caller
from vouchflow.service.inputs import checked_input
from vouchflow.service.paging import PageRequest, read_slice
from vouchflow.service.readiness import readiness
from vouchflow.storage import executions, workflows
from vouchflow.storage.ports import Row
from vouchflow.storage.records import retry_on_conflict
from vouchflow.storage.state import ACTIVE
from vouchflow.storage.workflows import WorkflowHead, WorkflowVersion
from vouchflow.workflow.definition import Definition
from vouchflow.workflow.plan import uses_of
from vouchflow.workflow.problems import Problem


class Workflows:
    def __init__(self, runtime: Runtime, access: Access) -> None:
        self._runtime = runtime
        self._store = runtime.store
        self._access = access

    async def validate(self, caller: Caller, definition: Json) -> views.Validation:
        # Most requests to a function never validate, so its cold start need not pay for the import.
        from vouchflow.workflow.validation import validate_definition

        findings = await asyncio.to_thread(validate_definition, definition)
        uses = uses_of(Definition.model_validate(definition)) if findings.valid else findings.uses
        found = readiness(self._runtime.provider_manager, uses)
        allowed = self._access.allowed_capabilities(caller)
        for each in found:
            if allowed is not None and each.capability not in allowed:
                each.available = False
                each.message = f"USER_ALLOWED_CAPABILITIES does not allow {each.capability}."
        return views.Validation(
            valid=findings.valid,
            errors=findings.errors,
            warnings=findings.warnings,
            stages=findings.stages,
            readiness=found,
        )

    async def read_draft(self, caller: Caller, text: str) -> views.Draft:
        from vouchflow.workflow.documents import parse_document

        try:
            document = await asyncio.to_thread(parse_document, text, "The definition")
        except (InvalidError, LimitError) as error:
            unread = views.Validation(
                valid=False, errors=_problems(error), warnings=[], stages=[], readiness=[]
            )
            return views.Draft(definition=None, validation=unread)
        validation = await self.validate(caller, document.data)
        validation.errors = await asyncio.to_thread(document.locate, validation.errors)
        validation.warnings = await asyncio.to_thread(document.locate, validation.warnings)
        return views.Draft(definition=document.data, validation=validation)

    async def revalidate(self, caller: Caller, workflow_id: str, values: Json = None) -> views.Validation:
        workflow = await self.get(caller, workflow_id)
        validation = await self.validate(caller, workflow.definition)
        if values is not None and validation.valid:
            plan = await self._runtime.engine.plans.get(workflow.id, workflow.version)
            try:
                await checked_input(self._store.uploads, plan, values, caller.name)
            except (InvalidError, LimitError) as error:
                validation.valid, validation.errors = False, _problems(error)
        return validation

    async def create(self, caller: Caller, definition: Json) -> views.Workflow:
        name = await self._accept(caller, definition, None)
        now = time.time()
        head = WorkflowHead(id=new_id("wf"), owner=caller.name, name=name, version=1, created_at=now)
        writes = await self._store.workflows.saving(head, definition, now)
        await self._store.table.write([*writes, caller.did("workflow.create", head.id, name=name, version=1)])
        return _view(head, 1, name, definition, now)

    async def replace(
        self, caller: Caller, workflow_id: str, definition: Json, if_version: int | None = None
    ) -> views.Workflow:
        await self.head(caller, workflow_id)
        name = await self._accept(caller, definition, workflow_id)

        async def attempt() -> views.Workflow:
            current, row = await self._head_row(caller, workflow_id)
            if if_version not in (None, current.version):
                raise StaleVersionError(
                    f"The workflow is now at version {current.version}, not {if_version}. Read it again."
                )
            now = time.time()
            head = replace(current, name=name, version=current.version + 1)
            writes = await self._store.workflows.saving(head, definition, now, over=row)
            audited = caller.did("workflow.update", head.id, name=name, version=head.version)
            await self._store.table.write([*writes, audited])
            return _view(head, head.version, name, definition, now)

        return await retry_on_conflict(attempt)

    async def delete(self, caller: Caller, workflow_id: str) -> None:
        """It vanishes at once; what belongs to it is purged in the background."""

        async def attempt() -> None:
            head, row = await self._head_row(caller, workflow_id)
            # An execution may go from running to waiting, or back, between two of these reads.
            for status in (*ACTIVE, "running"):
                if await self._store.table.page(executions.listing(status, workflow_id=head.id), limit=1):
                    raise ConflictError(
                        f"The workflow has an execution that is {status}. Cancel it, or wait for it to end.",
                        code="workflow_active",
                    )
            await self._store.table.write(
                [
                    *self._store.workflows.unlisting(row),
                    self._store.deleted_workflows.add(head.id),
                    caller.did("workflow.delete", head.id, name=head.name),
                ]
            )

        await retry_on_conflict(attempt)
        with LeftToTheSweep("A workflow was deleted, but not purged"):
            await self._runtime.dispatcher.defer("purge")

    async def head(self, caller: Caller, workflow_id: str) -> WorkflowHead:
        return (await self._head_row(caller, workflow_id))[0]

    async def get(self, caller: Caller, workflow_id: str, version: int | None = None) -> views.Workflow:
        head = await self.head(caller, workflow_id)
        version = head.version if version is None else version
        stored = await self._store.workflows.version(head.id, version)
        if stored is None:
            raise NotFoundError(f"The workflow has no version {version}; its latest is {head.version}.")
        return await self._loaded(head, version, stored)

    async def list(
        self, caller: Caller, page: PageRequest, name: str | None = None
    ) -> views.Page[views.Workflow]:
        listing = workflows.listing(caller.sees_only if name is None else caller.name, name)
        found = await read_slice(self._store.table, listing, "wf", page)
        heads = await self._store.workflows.heads(found.ids)
        stored = await self._store.workflows.current_versions([*heads.values()])
        found = found.fitting(stored[each].definition.size if each in stored else 0 for each in found.ids)
        loading = [
            self._loaded(heads[each], heads[each].version, stored[each])
            for each in found.ids
            if each in stored
        ]
        return views.Page(items=await asyncio.gather(*loading), next_cursor=found.next_cursor)

    async def _head_row(self, caller: Caller, workflow_id: str) -> tuple[WorkflowHead, Row]:
        row = (
            await self._store.table.get(workflows.head_key(workflow_id)) if is_id(workflow_id, "wf") else None
        )
        head = await self._access.owned(caller, "workflow", WorkflowHead.decode(row) if row else None)
        assert row
        return head, row

    async def _accept(self, caller: Caller, definition: Json, workflow_id: str | None) -> str:
        """Refuse a definition that the caller may not save. Gives its name."""
        validation = await self.validate(caller, definition)
        if errors := validation.errors:
            more = f" (The first of {len(errors)} faults.)" if len(errors) > 1 else ""
            where = f"{errors[0].path}: " if errors[0].path else ""
            raise InvalidError(
                f"The workflow is not valid. {where}{errors[0].message}{more}",
                code="invalid_workflow",
                details=[error.model_dump() for error in errors],
            )
        capabilities = (each.capability for each in validation.readiness)
        await self._access.require_capabilities(caller, capabilities, workflow_id)
        return str(definition["name"])

    async def _loaded(self, head: WorkflowHead, version: int, stored: WorkflowVersion) -> views.Workflow:
        return _view(
            head, version, stored.name, await self._store.bodies.load(stored.definition), stored.saved_at
        )


def _view(
    head: WorkflowHead, version: int, name: str, definition: JsonObject, saved_at: float
) -> views.Workflow:
    return views.Workflow(
        id=head.id,
        name=name,
        version=version,
        owner=head.owner,
        definition=definition,
        created_at=views.moment(head.created_at),
        updated_at=views.moment(saved_at),
    )


def _problems(error: InvalidError | LimitError) -> list[Problem]:
    return [
        Problem.model_validate(each)
        for each in error.details or [{"path": "", "code": error.code, "message": error.message}]
    ]
