"""Each stated limit, just under and far over. The `user` fixture caps the server, and reads everything back."""

import json

import pytest

from tests.fakes.server import Reply
from tests.soak.sizes import bounded
from tests.support.client import data, error
from tests.support.definitions import approval, ask, ask_each, flow, must_contain, search, text_of
from vouchflow.base.limits import KIB, MIB

pytestmark = bounded

JSON = {"content-type": "application/json"}
SLACK = 200


def _nested(depth, core="x"):
    return json.loads('{"a":' * depth + json.dumps(core) + "}" * depth)


def _refusal(user, definition):
    return error(user.post("/workflows", json=definition), 422)["message"]


def _failure(execution):
    assert execution["status"] == "failed"
    return execution["error"]["message"]


def _schema(size):
    return {"type": "object", "properties": {f"p{number:06}": {"maximum": 1} for number in range(size // 24)}}


def test_a_request_body(user):
    definition = json.dumps(flow(ask("a", "FILL")))
    whole = definition.replace("FILL", "x" * (MIB - len(definition) + len("FILL")))

    assert (
        user.run(data(user.post("/workflows", content=whole, headers=JSON), 201)["id"])["status"]
        == "succeeded"
    )
    for body in (whole + " ", b" " * 64 * MIB, (b" " * MIB for _ in range(64))):
        assert "1 MiB" in error(user.post("/workflows", content=body, headers=JSON), 413)["message"]


def test_nesting(user):
    workflow_id = user.save(flow(ask("a", "a {{input}}"), output="{{input}}"))

    assert user.run(workflow_id, _nested(63))["output"] == _nested(63)
    for body in (json.dumps({"input": _nested(64)}), "[" * 500_000 + "]" * 500_000, '{"a":' * 200_000):
        refusal = error(user.post(f"/workflows/{workflow_id}/executions", content=body, headers=JSON), 413)
        assert "64 levels" in refusal["message"]


@pytest.mark.parametrize(("levels", "length"), [(1, 3), (25, 5), (41, 3), (55, 49)])
@pytest.mark.parametrize("through", ["steps", "elements", "the output", "an approval"])
def test_nesting_that_grows_along_a_chain_of_templates(user, through, levels, length):
    """A ranking gives its documents back, so each step can wrap what the last one gave."""
    inner, steps = "{{input.core}}", []
    for number in range(length):
        step = {
            "id": f"s{number}",
            "capability": "text.rerank",
            "input": {"query": "x", "documents": [_nested(levels, inner)]},
            "dependsOn": [each["id"] for each in steps[-1:]],
        }
        steps.append(step | ({"forEach": "{{input.items}}"} if through == "elements" else {}))
        items = "items[0]." if through == "elements" else ""
        inner = f"{{{{steps.s{number}.output.{items}results[0].document}}}}"
    if through == "an approval":
        steps.append(approval(after=[steps[-1]["id"]], input={"data": _nested(58, inner)}))
    output = _nested(60, inner) if through == "the output" else inner

    execution = user.run(flow(*steps, output=output), {"core": "x", "items": [1]})

    if execution["status"] == "waiting":
        data(user.decide(execution["id"], "approve"))
        execution = user.finish(execution["id"])
    depth = levels * length + (60 if through == "the output" else 0)
    if depth + (58 if through == "an approval" else 0) < 128:
        assert execution["output"] == _nested(depth)
    else:
        assert "128 levels" in _failure(execution)


@pytest.mark.parametrize("place", ["inputSchema", "verification", "a call"])
def test_a_schema(user, provider, place):
    provider.on("*", {})

    def using(schema):
        return {
            "inputSchema": flow(ask("a"), inputSchema=schema),
            "verification": flow(ask("a", verification={"schema": schema})),
            "a call": flow(ask("a", input={"schema": schema})),
        }[place]

    assert 63 * KIB < len(json.dumps(_schema(64 * KIB - SLACK), separators=(",", ":"))) <= 64 * KIB
    assert user.run(using(_schema(64 * KIB - SLACK)))["status"] == "succeeded"
    assert "64 KiB" in _refusal(user, using(_schema(500 * KIB)))


def test_a_schema_that_comes_from_the_input(user, provider):
    execution = user.run(flow(ask("a", input={"schema": "{{input.schema}}"})), {"schema": _schema(800 * KIB)})

    assert "64 KiB" in _failure(execution)
    assert provider.calls() == []


def test_a_calls_input(user, provider):
    provider.on("*", "done")
    values = {"text": "x" * (MIB // 2 - SLACK)}

    assert user.run(flow(ask("a", "{{input.text}}" * 8)), values)["status"] == "succeeded"
    in_text = ask("a", "{{input.text}}" * 50_000)
    in_a_list = ask("a", input={"attachments": [{"text": "{{input.text}}"}] * 20_000})
    for step in (in_text, in_a_list):
        assert "4 MiB" in _failure(user.run(flow(step), values))
    assert len(provider.calls()) == 1


def test_a_calls_output(user, provider):
    provider.on("under", "x" * (4 * MIB - SLACK))
    provider.on("over", "x" * 15 * MIB)
    provider.on("endless", Reply(fault="endless"))

    assert user.run(flow(ask("under")))["status"] == "succeeded"
    assert "4 MiB" in _failure(user.run(flow(ask("over"))))
    assert "over the limit" in _failure(user.run(flow(ask("endless"))))


def test_the_largest_answer_full_of_invented_citations(user, provider):
    provider.on(
        "cite", "".join(f"https://a.example/{number:06} “{number} b c d” " for number in range(85_000))
    )
    kinds = ("urls_in_step", "quotes_in_step", "numbers_in_step")
    criteria = [{"type": kind, "path": "text", "sourceStep": "find"} for kind in kinds]

    execution = user.run(
        flow(search("find"), ask("cite", after=["find"], verification={"criteria": criteria}))
    )

    assert execution["error"]["code"] == "verification_failed"


def test_repairs_of_the_largest_answer(user, provider):
    provider.on("*", "x" * (4 * MIB - SLACK))

    execution = user.run(flow(ask("a", verification=must_contain("y", repair=3))))

    assert execution["status"] == "failed"
    assert "repair" in _refusal(user, flow(ask("a", verification=must_contain("y", repair=10**9))))


def test_the_input_of_all_elements(user, provider):
    provider.on("*", "done")
    step, text = ask_each(prompt="{{input.text}}" * 8), "x" * (MIB // 2 - SLACK)

    assert user.run(flow(step), {"items": [0] * 8, "text": text})["status"] == "succeeded"
    assert "32 MiB" in _failure(user.run(flow(step), {"items": [0] * 200, "text": text}))
    assert len(provider.calls()) == 8


def test_the_output_of_all_elements(user, provider):
    provider.on("*", "x" * (4 * MIB - SLACK))
    workflow_id = user.save(flow(ask_each(itemParallelism=2), output="done"))

    assert user.run(workflow_id, {"items": [0] * 8})["status"] == "succeeded"
    assert "32 MiB" in _failure(user.run(workflow_id, {"items": [1] * 30}))
    # The ninth passes the limit. Any call that starts after that is paid for in vain.
    assert len(provider.calls("item 1")) <= 9 + 2


def test_a_workflows_output(user, provider):
    provider.on("a", "x" * (4 * MIB - SLACK))

    under = user.run(flow(ask("a"), output=[text_of("a")] * 8))

    assert len(user.download(under["outputUrl"])) == 8
    assert "32 MiB" in _failure(user.run(flow(ask("a"), output=[text_of("a")] * 30_000)))


def test_a_file(user):
    attached = flow(ask("a", input={"attachments": [{"file": "{{input.file}}"}]}))
    file = user.upload(b"x" * 20 * MIB)

    # It is taken whole, but only a PDF of this size could have few enough words for one call.
    assert "4 MiB" in _failure(user.run(attached, {"file": file}))
    announced = user.post("/files", json={"name": "a", "contentType": "text/plain", "size": 2**50})
    assert "20 MiB" in error(announced, 413)["message"]
    assert (
        "20 MiB" in error(user.send_bytes(user.announce(1), (b"x" * MIB for _ in range(64))), 413)["message"]
    )


@pytest.mark.parametrize("use", ["attachments", "source"])
def test_one_large_file_named_many_times(user, provider, use):
    files = [user.upload(b"word " * (3 * MIB // 5))] * 2000
    criterion = {"type": "quotes_in_step", "path": "text", "source": "input.files"}
    keys = {
        "attachments": {"input": {"attachments": [{"file": file} for file in files]}},
        "source": {"verification": {"criteria": [criterion]}},
    }

    execution = user.run(flow(ask("a", **keys[use])), {"files": files})

    assert "over the limit" in _failure(execution)
    assert provider.calls() == []


def test_the_files_that_an_answer_is_traced_to(user, provider):
    provider.on("*", "“the very last words”")
    endings = [*[b""] * 7, b"the very last words"]
    files = [user.upload(b"word " * ((4 * MIB - SLACK) // 5) + ending) for ending in endings]
    criterion = {"type": "quotes_in_step", "path": "text", "source": "input.files"}

    execution = user.run(flow(ask("a", verification={"criteria": [criterion]})), {"files": files})

    assert execution["status"] == "succeeded"


def test_elements(user, provider):
    def fans(count):
        return flow(*(ask_each(f"s{number}", itemParallelism=40) for number in range(count)), output="done")

    assert user.run(fans(1), {"items": [0] * 200})["status"] == "succeeded"
    assert "200 a step" in _failure(user.run(fans(1), {"items": [0] * 300_000}))
    assert user.run(fans(4), {"items": [1] * 125})["status"] == "succeeded"
    assert "500 elements" in _failure(user.run(fans(50), {"items": [2] * 200}))
    assert [len(provider.calls(f"item {number}")) for number in range(3)] == [200, 500, 400]


def test_steps(user):
    ids = [f"s{number}" for number in range(50)]
    dense = [ask(step_id, after=ids[:number]) for number, step_id in enumerate(ids)]

    assert user.run(flow(*dense))["status"] == "succeeded"
    assert user.run(flow(*map(ask, ids), maxParallelism=40))["status"] == "succeeded"
    assert "50" in _refusal(user, flow(*(ask(f"s{number}") for number in range(9000))))
    assert "40" in _refusal(user, flow(ask("a"), maxParallelism=10**9))
    assert "40" in _refusal(user, flow(ask_each(itemParallelism=10**9)))


def test_values_in_a_definition(user):
    assert (
        len(user.run(flow(ask("a"), output=["{{execution.date}}"] * 40_000 + [0] * 9_900))["output"])
        == 49_900
    )
    assert "50,000" in _refusal(user, flow(ask("a"), output=[0] * 450_000))


@pytest.mark.parametrize("key", ["when", "verification"])
def test_criteria(user, key):
    def checking(count):
        criteria = [{"type": "required", "path": "input.a" if key == "when" else "text"}] * count
        return flow(ask("a", **{key: criteria if key == "when" else {"criteria": criteria}}))

    assert user.run(checking(100), {"a": 1}).statuses == {"a": "succeeded"}
    assert "100" in _refusal(user, checking(15_000))


def test_a_path(user):
    def reading(key):
        return flow(ask("a"), output=f"{{{{input.{key}}}}}")

    assert user.run(reading("k" * 994), {"k" * 994: "found"})["output"] == "found"
    assert "1,000" in _refusal(user, reading("k." * 400_000 + "k"))


def test_times(user):
    day = 24 * 3600
    longest = flow(
        ask("a", timeoutMs=14 * 60_000),
        approval(input={"expiresInSeconds": 90 * day}),
        timeoutMs=7 * day * 1000,
    )

    waiting = user.run(longest)
    data(user.decide(waiting["id"], "approve"))

    assert user.finish(waiting["id"])["status"] == "succeeded"
    assert "timeoutMs" in _refusal(user, flow(ask("a", timeoutMs=10**18)))
    assert "timeoutMs" in _refusal(user, flow(ask("a"), timeoutMs=10**18))
    assert "expiresInSeconds" in _refusal(user, flow(approval(input={"expiresInSeconds": 10**18})))
