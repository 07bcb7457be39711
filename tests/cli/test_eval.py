from xml.etree import ElementTree

from tests.cli.workflows import greeting, reviewed, taking
from tests.fakes.jev import FakeJev
from tests.fakes.server import Reply
from tests.support.definitions import ask, flow, search, text_of


def case(who, contains, **keys):
    expect = [{"type": "contains", "path": "output", "value": contains}]
    return {"input": {"who": who}, "expect": expect, **keys}


def equals(path, value):
    return {"type": "equals", "path": path, "value": value}


def test_reports_cases_checks_cost_and_time(vouchflow):
    file = vouchflow.write("w.json", greeting())
    cases = vouchflow.write_lines("c.jsonl", [case("Ada", "Ada", name="<polite>\x1b"), case("Bob", "Robert")])

    done = vouchflow("eval", file, cases, "--junit", "reports/eval.xml", status=1)

    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert {"<polite>\\u001b ✓", "line 2 ✗", "output contains ✗ 1/2 (50%)", "Cost $0.0200"} <= set(lines)
    assert any(line.startswith("✗ c.jsonl:2: ") and "Robert" in line for line in lines)
    suite = ElementTree.parse(vouchflow.folder / "reports/eval.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert [test.find("failure") is not None for test in suite] == [False, True]

    [score] = vouchflow.json("eval", file, cases, "--min-pass-rate", "0.5")["workflows"]
    assert score["passRate"] == 0.5
    assert 0 < score["medianMs"] <= score["p95Ms"]


def test_against_keeps_two_files_of_one_name_apart(vouchflow):
    new, old = (
        vouchflow.write("new.json", greeting()),
        vouchflow.write("old.json", greeting("bye {{input.who}}")),
    )
    cases = vouchflow.write_lines("c.jsonl", [case("Ada", "hello"), case("Bob", "Bob")])

    scores = vouchflow.json("eval", new, cases, "--against", old)["workflows"]

    assert [(each["name"], each["passRate"]) for each in scores] == [(new, 1), (old, 0.5)]


def test_repeat_gives_a_rate_for_each_case(here, provider):
    provider.on("*", "re: yes", "re: no", "re: yes", "re: yes")
    cases = here.write(
        "c.yaml", "- input: {who: Ada}\n  expect: [{type: contains, path: output, value: 'yes'}]"
    )

    done = here("eval", here.write("w.json", greeting()), cases, "--repeat", "4", status=1)

    assert "line 1  ✗ 3/4 (75%)" in done.stdout


def test_a_bad_case_fails_with_its_line_and_stops_no_other(here):
    cases = [
        {"input": {"who": "Ada"}, "expected": []},
        {"input": {"who": "Ada"}, "expect": [equals("text", "x")]},
        {"input": {"who": "Ada"}, "expect": [{"type": "equals", "path": "output"}]},
        {"input": {}},
        case("Ada", "Ada"),
    ]
    here.write("w.json", greeting())

    [score] = here.json("eval", "w.json", here.write_lines("c.jsonl", cases), status=1)["workflows"]

    failures = ["".join(each["failures"]) for each in score["cases"]]
    assert [
        word in failure
        for word, failure in zip(
            ("expected", "output or steps", "expect[0].value", "who"), failures, strict=False
        )
    ] == [True] * 4
    assert failures[4] == ""
    assert "no cases" in here("eval", "w.json", here.write("none.jsonl", "\n"), status=2).stderr


def test_a_cases_input_must_be_one_that_a_workflow_takes(here, provider):
    schema = taking(who={"type": "string"}, tone={"type": "string", "default": "dry"})
    here.write("new.json", greeting("{{input.tone}} {{input.who}}", inputSchema=schema))
    here.write("old.json", greeting())
    here.write_lines("c.jsonl", [{"input": {"Who": "Ada", key: "warm"}} for key in ("tone", "tonne")])

    new, old = here.json("eval", "new.json", "c.jsonl", "--against", "old.json", status=1)["workflows"]

    assert sorted(provider.prompts()) == ["hello Ada", "warm Ada"]
    assert (new["passed"], old["passed"]) == (1, 1)
    assert 'Did you mean "tone"?' in new["cases"][1]["failures"][0]


def test_an_execution_must_succeed_unless_the_case_expects_the_stop(here):
    draft = equals("steps.draft.output.text", "re: draft")
    cases = [{"expect": [draft]}, {"expect": [draft, equals("steps.review.status", "waiting")]}]

    report = here.json("eval", here.write("w.json", reviewed()), here.write_lines("c.jsonl", cases), status=1)

    assert [each["passed"] for each in report["workflows"][0]["cases"]] == [0, 1]
    assert {each["status"] for each in here.json("executions", "list")} == {"cancelled"}


def test_expectations_can_trace_to_a_step_or_an_uploaded_file(here, provider):
    provider.on("*", "It costs 1,200. See https://example.org/never-retrieved")
    provider.on("find", None)
    read = ask("read", after=["find"], input={"attachments": [{"file": "{{input.bill}}"}]})
    here.write("w.json", flow(search("find"), read, output=text_of("read")))
    here.write("cases/bill.txt", "Total: 1200")
    expect = [
        {"type": "numbers_in_step", "path": "output", "source": "input.bill"},
        {"type": "urls_in_step", "path": "output", "sourceStep": "find"},
    ]
    cases = here.write_lines("cases/c.jsonl", [{"input": {"bill": "bill.txt"}, "expect": expect}])

    [score] = here.json("eval", "w.json", cases, status=1)["workflows"]

    assert [check["passed"] for check in score["checks"]] == [1, 0]


def test_the_threshold_table_takes_one_call_for_each_case(bare):
    def decide(request):
        choice, confidence = request.json["state"].split()
        other = "b" if choice == "a" else "a"
        probabilities = {choice: float(confidence), other: round(1 - float(confidence), 2)}
        answer = {
            "type": "choice",
            "choice": choice,
            "confidence": float(confidence),
            "probabilities": probabilities,
        }
        return Reply(
            {"model": "jev", "answers": {"team": answer}, "usage": {"input_tokens": 1, "output_tokens": 1}}
        )

    question = {"type": "choice", "instructions": "Which?", "options": ["a", "b"]}
    step = {
        "id": "pick",
        "capability": "llm.decide",
        "input": {"state": "{{input.state}}", "questions": {"team": question}},
    }
    bare.write("w.json", flow(step, output={"team": "{{steps.pick.output.answers.team.value}}"}))
    paths = ["output.team", "steps.pick.output.answers.team.value"] * 2
    states = ["a 0.95", "a 0.8", "b 0.85", "b 0.55"]
    cases = [
        {"input": {"state": state}, "expect": [equals(path, "a")]}
        for state, path in zip(states, paths, strict=True)
    ]
    with FakeJev() as jev:
        jev.always(decide)
        done = bare("eval", "w.json", bare.write_lines("c.jsonl", cases), status=1, **jev.environment)

    lines = {" ".join(line.split()) for line in done.stdout.splitlines()}
    assert {
        "any 4/4 (100%) 2/4 (50%)",
        "≥ 0.80 3/4 (75%) 2/3 (66%)",
        "≥ 0.90 1/4 (25%) 1/1 (100%)",
        "≥ 0.99 0/4 (0%) –",
    } <= lines
    assert len(jev.requests) == 4
