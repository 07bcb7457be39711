"""A model that keeps breaking its schema, through a whole workflow."""

import pytest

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


@pytest.mark.parametrize("first", ["It is the red one.", {"result": "It is the red one."}])
async def test_an_extraction_answered_in_another_form_is_repaired(chat_vendor, tmp_path, first):
    asked = {"text": "A red door.", "schema": object_of(colour={"type": "string"})}
    output = await repaired(chat_vendor, tmp_path, "llm.extract", asked, first)
    assert output["values"] == {"colour": "red"}


async def test_a_decision_answered_in_prose_is_repaired(chat_vendor, tmp_path):
    question = {"type": "choice", "instructions": "Which?", "options": ["red", "green"]}
    asked = {"state": "A red door.", "questions": {"colour": question}}
    output = await repaired(chat_vendor, tmp_path, "llm.decide", asked, "It is the red one.")
    assert output["answers"]["colour"]["value"] == "red"


async def repaired(vendor, home, capability, asked, first):
    step = {"id": "ask", "capability": capability, "input": asked, "verification": {"repair": 1}}
    async with vendor() as fake, Vouchflow.local(home, environment=fake.environment) as flow:
        fake.say(first, {"colour": "red"})
        execution = await flow.run((await flow.save({"name": "Colours", "steps": [step]})).id)
    assert ["It is the red one." in each.text for each in fake.asked] == [False, True]
    return execution.output["ask"]
