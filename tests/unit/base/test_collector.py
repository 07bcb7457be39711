"""Each test has a process of its own, because what is frozen stays so."""

import subprocess
import sys


def run(program, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", f"import gc{program}", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_a_library_that_is_loaded_later_is_left_out_of_collections():
    run("""
from vouchflow.base import collector
with collector.starting_up():
    import json
at_start = gc.get_freeze_count()
assert at_start and gc.isenabled()
import anthropic
assert len(gc.get_objects()) < (gc.get_freeze_count() - at_start) / 10
""")


def test_garbage_is_still_collected_however_many_collections_it_has_outlived():
    run("""
import weakref
from vouchflow.base import collector
collector.spare_imports()
class Cycle: ...
cycle = Cycle()
cycle.itself, seen = cycle, weakref.ref(cycle)
import colorsys
for generation in range(3):
    gc.collect(generation)
del cycle
gc.collect()
assert seen() is None
""")


def test_a_program_that_embeds_vouchflow_keeps_its_own_settings(tmp_path):
    run(
        """
import asyncio, sys
def settings():
    return gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), [*gc.callbacks]
before = settings()
from vouchflow import Vouchflow
async def main():
    async with Vouchflow.local(sys.argv[1], mock=True, environment={}) as flow:
        step = {"id": "a", "capability": "llm.generate", "input": {"prompt": "Hello."}}
        workflow = await flow.save({"name": "One", "steps": [step]})
        assert (await flow.run(workflow.id)).status == "succeeded"
asyncio.run(main())
assert settings() == before
""",
        tmp_path,
    )
