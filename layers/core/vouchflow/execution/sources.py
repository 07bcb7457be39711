"""Loads what a step's criteria trace its output to, and the files that it is given."""

from vouchflow.base.ids import is_id
from vouchflow.base.jsondata import Json
from vouchflow.execution.job import Job
from vouchflow.providers.calls import File
from vouchflow.storage.uploads import Uploads
from vouchflow.verification.criteria import VerificationSpec
from vouchflow.verification.paths import ABSENT, parse_path, resolve
from vouchflow.verification.verify import Sources, StepSource


async def read_file(uploads: Uploads, owner: str, file_id: str) -> File:
    file = await uploads.sealed(file_id, owner)
    return File(file.name, file.content_type, await uploads.content(file))


async def load_sources(uploads: Uploads, job: Job, spec: VerificationSpec) -> Sources:
    steps = {}
    for step_id in spec.source_steps:
        if "output" in (seen := job.scope["steps"][step_id]):
            source = job.plan.by_id[step_id]
            steps[step_id] = StepSource(
                source.definition.capability, seen["output"], source.for_each is not None
            )
    values = {}
    for path in spec.source_paths:
        if (value := resolve(parse_path(path), job.scope)) is not ABSENT:
            values[path] = await _with_files_as_text(uploads, job.state.owner, value)
    return Sources(steps, values)


async def _with_files_as_text(uploads: Uploads, owner: str, value: Json) -> Json:
    if isinstance(value, list):
        return [await _with_files_as_text(uploads, owner, element) for element in value]
    if isinstance(value, dict):
        return {key: await _with_files_as_text(uploads, owner, member) for key, member in value.items()}
    if is_id(value, "file"):
        from vouchflow.providers.documents import file_text

        return await file_text(await read_file(uploads, owner, value))
    return value
