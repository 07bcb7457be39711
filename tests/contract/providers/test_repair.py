"""A model that keeps breaking its schema, through a whole workflow."""

from tests.contract.providers.samples import object_of
from vouchflow import Vouchflow


async def test_an_answer_outside_its_enum_is_repaired_once_and_then_fails(chat_vendor, tmp_path):
    asked = {"prompt": "Pick a colour.", "schema": object_of(colour={"enum": ["red", "green"]})}
    steps = [
        {"id": "pick", "capability": "llm.generate", "input": asked, "verification": {"repair": 1}},
        {"id": "use", "capability": "llm.generate", "dependsOn": ["pick"], "input": {"prompt": "Go on."}},
    ]
    async with chat_vendor() as fake, Vouchflow.local(tmp_path, environment=fake.environment) as flow:
        fake.say(*[{"colour": "teal"}] * 3)
        execution = await flow.run((await flow.save({"name": "Colours", "steps": steps})).id)

    assert [step.status for step in execution.steps] == ["failed", "skipped"]
    assert execution.steps[0].usage.output_tokens == 200
    first, second = fake.asked
    assert ("teal" in first.text, "teal" in second.text) == (False, True)
