"""Active probes. They use only calls that cost nothing."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime

from vouchflow.base import jsondata
from vouchflow.base.model import Failure
from vouchflow.base.redaction import redact
from vouchflow.providers.instance import Instance
from vouchflow.providers.status import ProbeResult
from vouchflow.storage.ports import Key, Put, Table, WriteConflictError

# API Gateway gives the whole request 30 s.
_PROBE_SECONDS = 15


async def probe(instance: Instance, table: Table) -> ProbeResult:
    keep_seconds = instance.plan.definition.probe_cache_seconds
    if not keep_seconds:
        return await _run(instance)
    # A new key deserves a new answer.
    key = Key("provider-probes", f"{instance.name}#{jsondata.digest(dict(instance.plan.settings))[:12]}")
    if row := await table.get(key):
        return ProbeResult.model_validate_json(row.body)
    result = await _run(instance)
    with suppress(WriteConflictError):
        await table.write([Put(key, jsondata.encode(result), expires_at=int(time.time() + keep_seconds))])
    return result


async def _run(instance: Instance) -> ProbeResult:
    result = ProbeResult(
        provider=instance.name,
        status="unsupported",
        message="It has no free probe.",
        checked_at=datetime.now(UTC),
    )
    try:
        async with asyncio.timeout(_PROBE_SECONDS):
            provider = await instance.create()
            if hasattr(provider, "probe"):
                started = time.monotonic()
                result.message = redact(str(await provider.probe() or "It answered."))
                result.status = "ok"
                result.latency_ms = round((time.monotonic() - started) * 1000)
    except Exception as raised:
        error = instance.explain(raised, "")
        result.status, result.message = "failed", error.message
        result.error = Failure(code=error.code, message=error.message)
    return result
