"""Loads what a step's criteria trace its output to, and the files that it is given."""

from vouchflow.base import limits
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
    files = _FileTexts(uploads, job.state.owner)
    for path in spec.source_paths:
        if (value := resolve(parse_path(path), job.scope)) is not ABSENT:
            values[path] = await files.put_into(value)
    return Sources(steps, values)


class _FileTexts:
    def __init__(self, uploads: Uploads, owner: str) -> None:
        self._uploads = uploads
        self._owner = owner
        self._bytes_read = 0

    async def put_into(self, value: Json) -> Json:
        """The value with each file's id replaced by the file's text."""
        if isinstance(value, list):
            return [await self.put_into(element) for element in value]
        if isinstance(value, dict):
            return {key: await self.put_into(member) for key, member in value.items()}
        if is_id(value, "file"):
            from vouchflow.providers.documents import file_text

            file = await read_file(self._uploads, self._owner, value)
            self._bytes_read += len(file.data)
            limits.check_size(
                "The size of the files that the criteria read", self._bytes_read, limits.SOURCE_FILES_BYTES
            )
            return await file_text(file)
        return value
