import json
import signal

import pytest

from tests.cli.workflows import greeting, reviewed, taking
from tests.support.definitions import ask, flow, must_contain, text_of

HOSTILE = "[bold]a[/bold] [/nope] :smile: \x1b]0;title\x07\x1b[2J\x9b1m\rgone"


def test_prints_the_output_the_verification_and_the_cost(vouchflow):
    done = vouchflow("run", vouchflow.write("w.json", greeting()), "--input", "who=Ada")

    assert done.stdout.startswith("re: hello Ada\n\n✓ greet: ")
    assert "Whether its claims are true was not checked." in done.stdout
    assert "cost $0.0100" in done.stdout
    assert "llm.generate" in done.stderr
    assert "llm.generate" not in done.stdout


def test_values_take_the_types_of_the_schema(vouchflow):
    schema = taking(
        zip={"type": "string"},
        count={"type": "integer"},
        share={"type": "number"},
        urgent={"type": "boolean"},
        tags={"type": "array", "items": {"type": "integer"}},
        extra={"type": "object"},
        note={"type": "string"},
        handle={"type": "string"},
        kept={"type": "string"},
    )
    file = vouchflow.write("w.json", flow(ask("a"), inputSchema=schema))
    vouchflow.write("note.txt", "from a file")
    vouchflow.write("input.yaml", "count: 9\nkept: no\n")
    pairs = ["zip=01234", "count=3", "share=0.125", "urgent=false", "tags=1", "tags=2", 'extra={"a": "b=c"}']
    pairs += ["note=@note.txt", "handle=@@ada"]

    execution = vouchflow.json(
        "run", file, "--input-file", "input.yaml", *(f"--input={pair}" for pair in pairs)
    )

    assert execution["input"] == {
        "zip": "01234",
        "count": 3,
        "share": 0.125,
        "urgent": False,
        "tags": [1, 2],
        "extra": {"a": "b=c"},
        "note": "from a file",
        "handle": "@ada",
        "kept": "no",
    }


def test_an_input_file_is_read_as_options_are(here):
    schema = taking(firstName={"type": "string"}, count={"type": "integer"}, due={"format": "date"})
    here.write("w.json", flow(ask("a"), inputSchema=schema))
    here.write("input.yaml", "first_name: Ada\ncount: '3'\ndue: 24.03.2027")

    execution = here.json("run", "w.json", "--input-file", "input.yaml")

    assert execution["input"] == {"firstName": "Ada", "count": 3, "due": "2027-03-24"}


def test_a_file_is_uploaded(vouchflow, provider):
    step = ask("read", input={"attachments": [{"file": "{{input.letter}}"}]})
    file = vouchflow.write(
        "w.json", flow(step, inputSchema=taking(letter={"type": "string", "format": "file"}))
    )

    execution = vouchflow.json("run", file, "-i", f"letter=@{vouchflow.write('letter.txt', 'Dear 京都')}")

    assert execution["input"]["letter"].startswith("file_")
    assert "Dear 京都" in provider.prompts()[0]


def test_a_failed_check_gives_status_1_and_says_what_failed(vouchflow):
    file = vouchflow.write("w.json", flow(ask("a", verification=must_contain("unicorn"))))

    done = vouchflow("run", file, status=1)

    assert "unicorn" in done.stdout
    assert "Failed" in done.stdout
    assert "vouchflow executions resume exe_" in done.stderr


def test_a_failed_repair_shows_the_check_and_the_providers_error(here, provider):
    provider.on("*", "a horse", provider.failure(400, "Too long."))
    file = here.write("w.json", flow(ask("a", verification=must_contain("unicorn", repair=1))))

    printed = here("run", file, status=1).stdout

    assert "unicorn" in printed
    assert "Too long." in printed


def test_an_invalid_file_is_located_and_not_run(vouchflow, provider):
    text = "name: Broken\nsteps:\n  - id: a\n    capability: llm.generat\n"

    done = vouchflow("run", vouchflow.write("w.yaml", text), status=2)

    assert "w.yaml:4:17: error: steps[0].capability:" in done.stderr
    assert (done.stdout, provider.calls()) == ("", [])


def test_outputs_too_large_for_one_reply_are_fetched(vouchflow, provider):
    long = "字" * 1_000_000
    provider.on("*", long)
    file = vouchflow.write("w.json", flow(ask("a"), ask("b"), output=[text_of("a"), text_of("b")]))

    execution = vouchflow.json("run", file)

    assert execution["output"] == [long, long]
    assert [step["output"]["text"] == long for step in execution["steps"]] == [True, True]
    assert execution["outputUrl"] is None


def test_running_edits_keeps_one_working_copy_and_leaves_the_pushed_workflow(vouchflow):
    file = vouchflow.write("w.json", greeting())
    [pushed] = vouchflow.json("push", file)
    runs = []
    for prompt in ("one {{input.who}}", "one {{input.who}}", "two {{input.who}}"):
        runs.append(vouchflow.json("run", vouchflow.write(file, greeting(prompt)), "-i", "who=x"))

    assert [(run["output"], run["workflowVersion"]) for run in runs] == [("re: one x", 1)] * 2 + [
        ("re: two x", 2)
    ]
    assert len({run["workflowId"] for run in runs} - {pushed["id"]}) == 1
    assert vouchflow.json("pull", "Greeting")["definition"] == greeting()


def test_ctrl_c_cancels_and_drops_the_call(vouchflow, provider):
    provider.hold("slow")
    with vouchflow.start("run", vouchflow.write("w.json", flow(ask("slow"))), "--json") as process:
        provider.wait_for("slow")
        process.send_signal(signal.SIGINT)
        done = vouchflow.finish(process, status=1)

    assert json.loads(done.stdout)["status"] == "cancelled"
    provider.wait_until_dropped("slow")


@pytest.mark.parametrize(("answer", "status", "calls"), [("y", 0, 1), ("n", 1, 0)])
def test_an_approval_is_answered_at_the_terminal(vouchflow, provider, answer, status, calls):
    with vouchflow.at_terminal("run", vouchflow.write("w.json", reviewed())) as terminal:
        terminal.answer("Approve?", answer)

        assert terminal.status() == status
        assert "draft: 're: draft'" in terminal.text.replace('"', "'")
    assert len(provider.calls("send")) == calls


def test_after_ctrl_c_the_screen_shows_how_the_steps_ended(here, provider):
    provider.hold("slow")
    with here.at_terminal("run", here.write("w.json", flow(ask("slow")))) as terminal:
        provider.wait_for("slow")
        terminal.process.send_signal(signal.SIGINT)

        assert terminal.status() == 1
        assert "– slow" in terminal.text


def test_ctrl_c_at_the_question_cancels(here):
    with here.at_terminal("run", here.write("w.json", reviewed())) as terminal:
        terminal.expect("Approve?")
        terminal.process.send_signal(signal.SIGINT)

        assert terminal.status() == 1
    assert [each["status"] for each in here.json("executions", "list")] == ["cancelled"]


def test_a_models_text_stays_text(here, provider):
    provider.on("*", HOSTILE)
    definition = flow(ask("a", verification=must_contain("x" * 3, required=False)), name="[red]x[/blue]")
    file = here.write("w.json", definition | {"output": text_of("a")})

    with here.at_terminal("run", file) as terminal:
        assert terminal.status() == 0
        assert (
            "[bold]a[/bold] [/nope] :smile: \\u001b]0;title\\u0007\\u001b[2J\\u009b1m\\u000dgone"
            in terminal.text
        )
        assert "[red]x[/blue]" in terminal.text
        assert b"\x1b]0" not in terminal.raw
    printed = here("run", file, "--json").stdout
    assert json.loads(printed)["output"] == HOSTILE
    assert "\x9b" not in printed


def test_the_mock_calls_no_provider(here, provider):
    done = here("run", here.write("w.json", flow(ask("a", provider="openai"))), "--mock")

    assert "[MOCK]" in done.stdout
    assert provider.requests == []


@pytest.mark.parametrize(
    "command",
    [("run", "w.json"), ("eval", "w.json", "c.jsonl"), ("executions", "resume", "exe_1"), ("mcp",)],
    ids=lambda command: command[0],
)
def test_the_mock_is_refused_against_a_deployment(bare, local_deployment, provider, command):
    bare.write("w.json", flow(ask("a")))
    bare.write_lines("c.jsonl", [{"input": {}}])
    settings = {"VOUCHFLOW_URL": local_deployment.url, "VOUCHFLOW_TOKEN": local_deployment.ada.token}

    done = bare(*command, "--mock", status=2, **settings)

    assert "Nothing was run" in done.stderr
    assert provider.requests == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.yaml"], "Cannot read absent.yaml"),
        (["w.json"], "Add --input who=..."),
        (["w.json", "--input-file", "input.yaml"], "no input 'whom'"),
        (["w.json", "-i", "who"], "KEY=VALUE"),
        (["w.json", "-i", "whom=x"], "no input 'whom'. Did you mean \"who\"?"),
        (["w.json", "-i", "who=a", "-i", "who=b"], "twice"),
        (["w.json", "-i", "who=@nobody"], "write who=@@nobody"),
        (["w.json", "-i", "who=\udcff"], "not valid Unicode"),
        (["w.json", "--each", "rows.csv"], "--out"),
        (["w.json", "--each", "rows.csv", "--out", "out.json"], "must end in"),
        (["w.json", "--nonsense"], "No such option"),
    ],
)
def test_bad_input_gives_status_2_and_names_the_cause(here, arguments, message):
    here.write("w.json", greeting())
    here.write("input.yaml", "who: Ada\nwhom: Bob")

    done = here("run", *arguments, status=2)

    assert message in done.stderr
    assert done.stdout == ""


def test_a_missing_key_is_named_with_the_ways_out(bare):
    done = bare("run", bare.write("w.json", flow(ask("a"))), status=2)

    assert all(word in done.stderr for word in ("ANTHROPIC_API_KEY", "vouchflow setup", "--mock"))


def test_a_wrong_deployment_is_explained(bare, local_deployment):
    url = local_deployment.url

    assert "VOUCHFLOW_TOKEN" in bare("executions", "list", status=2, VOUCHFLOW_URL=url).stderr
    for address, cause in ((url, "VOUCHFLOW_TOKEN must be"), (f"{url}/console/", "Check the URL")):
        assert (
            cause in bare("executions", "list", status=2, VOUCHFLOW_URL=address, VOUCHFLOW_TOKEN="x").stderr
        )


def test_a_workflow_that_was_run_but_not_pushed_is_explained(bare):
    bare("run", bare.write("w.json", greeting()), "-i", "who=Ada", "--mock")

    assert "vouchflow push FILE" in bare("schedules", "add", "Greeting", "0 9 * * *", status=2).stderr
