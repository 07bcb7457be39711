"""Data reaches the provider, and comes back, as it was."""

import pytest

from tests.support.client import error
from tests.support.definitions import ask, flow, search, text_of
from vouchflow.base.limits import MIB


def test_values_reach_the_provider_unchanged(user, provider):
    values = {
        "note": "see {{input.pin}}",
        "pin": "1234",
        "tags": ["oak", "elm"],
        "odd": '6" pipe\nC:\\tmp',
        "place": {"city": "京都"},
        "zero": 0,
        "no": False,
        "empty": "",
    }
    defaults = {"zero": {"default": 7}, "no": {"default": True}, "empty": {"default": "x"}}
    properties = {name: {} for name in values} | defaults | {"absent": {"default": "filled"}}
    prompts = {
        "N: {{input.note}}": "N: see {{input.pin}}",
        "T: {{input.tags}}": 'T: ["oak","elm"]',
        "O: {{input.odd}}": 'O: 6" pipe\nC:\\tmp',
        "P: {{input.place}}": 'P: {"city":"京都"}',
        "D: {{input.zero ?? 7}} {{input.no}} <{{input.empty}}> {{input.absent}}": "D: 0 false <> filled",
    }
    steps = [ask(f"s{n}", template) for n, template in enumerate(prompts)]
    again = ask("again", text_of("s0"), after=["s0"])
    schema = {"type": "object", "properties": properties}

    execution = user.run(flow(*steps, again, inputSchema=schema, output="{{input.tags}}"), values)

    assert sorted(provider.prompts()) == sorted([*prompts.values(), "re: N: see {{input.pin}}"])
    assert execution["input"] == values | {"absent": "filled"}
    assert execution["output"] == ["oak", "elm"]


def test_a_lone_reference_keeps_its_type(user, provider):
    step = search("find")
    step["input"] |= {"count": "{{input.count}}", "includeDomains": "{{input.sites}}"}

    execution = user.run(flow(step), {"count": 2, "sites": ["example.org"]})

    sent = provider.calls()[0].request.json
    assert (sent["max_results"], sent["include_domains"]) == (2, ["example.org"])
    assert user.read(f"/executions/{execution['id']}/steps/find/input")["count"] == 2


def test_nulls_and_awkward_numbers_survive_storage(user):
    values = {"none": None, "list": [None, {}, []], "big": 2**70, "small": 1e-7, "nul": "a\x00b", "": 0.1}

    execution = user.run(flow(ask("a"), output="{{input}}"), values)

    assert execution["input"] == execution["output"] == values


@pytest.mark.parametrize("text", ["x" * MIB, "汉" * 150_000], ids=["1 MB", "150,000 Chinese characters"])
def test_a_large_output_round_trips(user, provider, text):
    provider.on("big", text)
    provider.on("read *", "done")

    execution = user.run(
        flow(ask("big"), ask("next", f"read {text_of('big')}", after=["big"]), output=text_of("big"))
    )

    assert execution["output"] == execution.step("big")["output"]["text"] == text
    assert provider.prompts() == ["big", f"read {text}"]


def test_five_large_outputs_go_into_one_join(user, provider):
    parts = {name: name * 120_000 for name in "abcde"}
    for name, text in parts.items():
        provider.on(name, text)

    execution = user.run(flow(*map(ask, parts), ask("join", "".join(map(text_of, parts)), after=parts)))

    assert execution["output"]["join"]["text"] == f"re: {''.join(parts.values())}"


def test_outputs_give_way_to_urls_when_the_reply_would_be_too_large(user, provider):
    text = '"\\汉' * (MIB // 3)
    provider.on("big*", text)

    execution = user.run(flow(ask("big1"), ask("big2"), ask("small")))

    assert len(user.get(f"/executions/{execution['id']}").content) <= 4 * MIB
    assert execution.step("small")["output"]["text"] == "re: small"
    moved = [step for step in execution["steps"] if step["outputUrl"]]
    assert moved
    for step in moved:
        assert step["output"] is None
        assert user.download(step["outputUrl"])["text"] == text
    assert user.download(execution["outputUrl"])["big2"]["text"] == text


def test_the_limit_on_an_output_counts_bytes(user, provider):
    provider.on("big", "汉" * (4 * MIB // 3 + 1))

    failure = user.run(flow(ask("big"))).step("big")["error"]

    assert "4 MiB" in failure["message"]


@pytest.mark.parametrize(("character", "size"), [("x", 1), ("汉", 3), ("\n", 2)])
def test_an_input_that_renders_too_large_is_never_sent(user, provider, character, size):
    execution = user.run(flow(ask("a", "{{input.text}}" * 5)), {"text": character * (900_000 // size)})

    assert "4 MiB" in execution.step("a")["error"]["message"]
    assert provider.calls() == []


def test_a_bad_input_is_refused_with_each_fault_before_anything_starts(user):
    schema = {"type": "object", "required": ["subject"], "properties": {"subject": {}, "n": {"maximum": 3}}}
    workflow_id = user.save(flow(ask("a"), inputSchema=schema))

    refusal = error(user.post(f"/workflows/{workflow_id}/executions", json={"input": {"n": 4}}), 422)

    assert len(refusal["details"]) == 2
    assert "subject" in str(refusal["details"])
    assert user.read("/executions") == []
