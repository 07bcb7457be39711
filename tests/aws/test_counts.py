"""What AWS limits and bills, by count, on the payloads that the functions really return."""

import itertools

import pytest

from tests.aws.faults import Fault, is_dynamodb, operation
from tests.aws.harness import ask, chain, flow
from tests.aws.walker import RunFailedError, Walker, all_states
from vouchflow.base import limits

pytestmark = pytest.mark.aws

STATE_BYTES = 256 * limits.KIB

INPUTS = {
    "llm.generate": {"prompt": "Hello"},
    "llm.extract": {"text": "Ada", "schema": {"type": "object", "properties": {"name": {"type": "string"}}}},
    "llm.decide": {"state": "Ada", "questions": {"human": {"type": "yesno", "instructions": "A person?"}}},
    "web.search": {"query": "Ada"},
    "web.extract": {"url": "https://example.org/a"},
    "text.embed": {"texts": ["Ada"]},
    "text.rerank": {"query": "Ada", "documents": ["Ada", "Bob"]},
    "github.repo": {"repo": "example/ada"},
    "human.approve": {"message": "Go on?"},
}


def test_every_path_of_every_state_resolves(stack, admin, provider):
    def approve(key):
        admin.decide(key["pk"]["S"].removeprefix("turns:"), "human-approve").raise_for_status()

    def crashes(state, payload):
        return payload.get("stepId") == "doomed" and state in ("LlmGenerate", "RunElements")

    steps = [
        {"id": name.replace(".", "-"), "capability": name, "input": given} for name, given in INPUTS.items()
    ]
    each = {"prompt": "{{item}}", "forEach": "{{input.names}}"}
    names = {"names": ["Ada", "Bob"]}
    walker = Walker(stack, crashes, on_wait=approve)

    assert walker.run(admin.save(flow(*steps, ask("each", **each))), names)["status"] == "succeeded"
    for doomed in (ask("doomed"), ask("doomed", **each)):
        with pytest.raises(RunFailedError, match="kept crashing"):
            walker.run(admin.save(flow(doomed)), names)
    with pytest.raises(RunFailedError, match="not_found"):
        walker.run("no such workflow")

    assert walker.visits.keys() == all_states().keys()


@pytest.mark.parametrize("length", [1, limits.STEPS])
def test_plain_steps_take_three_transitions_each(stack, admin, provider, length):
    walker = Walker(stack)

    assert walker.run(admin.save(chain(length)), {"topic": "tides"})["status"] == "succeeded"

    assert walker.visits.total() == 3 * length + 6 + (length > 25)
    assert walker.largest_state < STATE_BYTES / 10


def test_a_plain_step_takes_at_most_ten_table_requests(stack, admin, provider, intercept):
    def requests_by_step(length):
        seen = intercept(Fault("")).seen
        starts = []
        walker = Walker(stack, crashes=lambda state, _: starts.append(len(seen)))
        walker.run(admin.save(chain(length)), {"topic": "tides"})
        steps = [seen[start:end] for start, end in itertools.pairwise(starts[1:])]
        return [["AwaitTurn", *(operation(each) for each in step if is_dynamodb(each))] for step in steps]

    for length in (6, 30):
        # The first step also loads the definition, and the last also ends the execution. A median,
        # because a step that lasts over a second on a busy machine also reads the state once more.
        usual = sorted(requests_by_step(length)[1:-1], key=len)[length // 2 - 1]
        assert len(usual) <= 10, usual


def test_two_hundred_elements_stay_far_from_the_limits(stack, admin, machine, provider):
    provider.on("*", "x" * 2000)
    definition = flow(ask("each", prompt="{{item}}", forEach="{{input.names}}"))
    values = {"names": [f"name {number}" for number in range(limits.ELEMENTS_PER_STEP)]}

    ended = machine.output(machine.run_of(admin.start(definition, values)))

    assert len(admin.download(ended["outputUrl"])["each"]["items"]) == 200
    assert sorted(provider.prompts()) == sorted(values["names"])

    definition["steps"][0]["itemParallelism"] = limits.PARALLELISM
    walker = Walker(stack)
    assert walker.run(admin.save(definition), values)["status"] == "succeeded"
    assert walker.largest_state < STATE_BYTES / 10
    assert walker.events < 2000
