import csv
import signal

import httpx
import pytest

from tests.cli.workflows import greeting, reviewed, taking
from tests.fakes.server import FakeServer, Reply
from tests.support.definitions import ask, flow, text_of

BATCH = ("run", "w.json", "--each", "rows.csv", "--out", "out.jsonl")


def prepare(command_line, *names, definition=None):
    command_line.write("w.json", definition or greeting())
    command_line.write("rows.csv", "\n".join(["who", *names]))


def outcomes(command_line):
    return [(each["line"], each["status"], each["output"]) for each in command_line.read_lines("out.jsonl")]


def succeeded(names):
    return [(line, "succeeded", f"re: hello {name}") for line, name in enumerate(names, 2)]


def test_results_are_in_the_order_of_the_rows_and_are_not_run_twice(vouchflow, provider):
    names = ["slow", "Ada", "Ada", "Bob"]
    provider.on("hello slow", delay=0.5)
    prepare(vouchflow, *names)

    summary = vouchflow.json(*BATCH)
    again = vouchflow(*BATCH)

    assert outcomes(vouchflow) == succeeded(names)
    assert (summary["statuses"], summary["costUsd"]) == ({"succeeded": 4}, 0.04)
    assert "Skipping 4 rows" in again.stderr
    assert len(provider.calls()) == 4


def test_killed_halfway_it_finishes_with_each_row_once(vouchflow, provider):
    names = [f"{'late' if number >= 6 else 'early'}{number}" for number in range(12)]
    gate = provider.hold("hello late*")
    prepare(vouchflow, *names)
    with vouchflow.start(*BATCH, "--parallel", "2") as process:
        in_flight = {call.prompt for call in provider.wait_for("hello late*", 2)}
        process.kill()
    gate.open()

    vouchflow(*BATCH)

    assert outcomes(vouchflow) == succeeded(names)
    assert len(vouchflow.json("executions", "list")) == len(names)
    # Only a call that died with the process is made again. A deployment outlives the command.
    repeated = set() if "VOUCHFLOW_URL" in vouchflow.environment else in_flight
    assert sorted(provider.prompts()) == sorted([*(f"hello {name}" for name in names), *repeated])


def test_killed_before_it_hears_of_a_start_it_starts_no_second(bare, local_deployment, provider):
    def relay(request):
        url = local_deployment.url + request.target
        answer = httpx.request(
            request.method, url, headers=request.headers, content=request.body, trust_env=False
        )
        return Reply(answer.content, answer.status_code, fault="hang" if answer.status_code == 202 else None)

    prepare(bare, "Ada")
    bare.environment["VOUCHFLOW_TOKEN"] = local_deployment.new_user().token
    with FakeServer() as proxy:
        proxy.always(relay)
        with bare.start(*BATCH, VOUCHFLOW_URL=proxy.url):
            provider.wait_for("hello Ada")

    bare(*BATCH, VOUCHFLOW_URL=local_deployment.url)

    assert outcomes(bare) == succeeded(["Ada"])
    assert len(provider.calls()) == 1


def test_ctrl_c_cancels_and_the_next_run_reuses_finished_steps(vouchflow, provider):
    steps = ask("first", "first {{input.who}}"), ask("then", "hello {{input.who}}", after=["first"])
    prepare(vouchflow, "Ada", "Bob", "Cy", definition=flow(*steps, output=text_of("then")))
    gate = provider.hold("hello Bob")
    with vouchflow.start(*BATCH, "--parallel", "1") as process:
        provider.wait_for("hello Bob")
        process.send_signal(signal.SIGINT)
        assert "same command again" in vouchflow.finish(process, status=1).stderr
    provider.wait_until_dropped("hello Bob")
    assert outcomes(vouchflow) == succeeded(["Ada"])
    gate.open()

    vouchflow(*BATCH)

    assert outcomes(vouchflow) == succeeded(["Ada", "Bob", "Cy"])
    assert len(provider.calls("first *")) == 3


def test_a_bad_row_is_reported_with_its_line_and_can_be_mended(vouchflow, provider):
    schema = taking(["who"], who={"type": "string"}, age={"type": "integer", "maximum": 150})
    vouchflow.write("w.json", greeting(inputSchema=schema))
    vouchflow.write("rows.csv", 'who,age\nAda,36\nBob,old\n"Cy,3\nDi,200\nEd,5\n')

    done = vouchflow(*BATCH, status=1)

    assert [status for _, status, _ in outcomes(vouchflow)] == ["succeeded", *["invalid"] * 3, "succeeded"]
    assert "rows.csv:3: age: 'old' is not a whole number." in done.stderr
    assert "rows.csv:4: A quotation mark" in done.stderr
    assert "rows.csv:5: " in done.stderr

    vouchflow.write("rows.csv", "who,age\nAda,36\nBob,70\nCy,3\nDi,20\nEd,5\nFlo,1\n")
    vouchflow(*BATCH)
    assert outcomes(vouchflow) == succeeded(["Ada", "Bob", "Cy", "Di", "Ed", "Flo"])
    assert len(provider.calls()) == 6


def test_failed_rows_run_again_only_when_asked(here, provider):
    provider.on("hello Bob", provider.failure(400), "re: hello Bob")
    prepare(here, "Ada", "Bob")

    assert "rows.csv:3: " in here(*BATCH, status=1).stderr
    here(*BATCH, status=1)
    assert len(provider.calls()) == 2

    here(*BATCH, "--retry-failed")
    assert outcomes(here) == succeeded(["Ada", "Bob"])
    assert len(provider.calls()) == 3


def test_a_row_that_waited_is_picked_up_once_approved(here, provider):
    here.write("w.json", reviewed())
    here.write("rows.csv", "id\n1\n")
    here(*BATCH, status=1)
    [waiting] = here.read_lines("out.jsonl")

    here("executions", "approve", waiting["executionId"])
    here(*BATCH)

    assert (waiting["status"], outcomes(here)) == ("waiting", [(2, "succeeded", "re: send")])
    assert provider.prompts() == ["draft", "send"]


@pytest.mark.parametrize(
    ("file", "content", "options", "message"),
    [
        ("w.json", greeting("hi {{input.who}}"), (), "another version of the workflow"),
        ("rows.csv", "who\nNew\nAda\nBob\n", (), "line 2 has run"),
        ("rows.csv", "who\nAda\n", (), "line 3 has run"),
        ("w.json", greeting(), ("--mock",), "real or mock"),
        ("w.json", greeting(), ("-i", "who=Cy"), "another --input"),
        ("out.jsonl", "my notes", (), "has been edited"),
    ],
)
def test_a_change_is_never_mixed_with_earlier_results(here, provider, file, content, options, message):
    prepare(here, "Ada", "Bob")
    here(*BATCH)
    here.write(file, content)
    before = (here.folder / "out.jsonl").read_bytes()

    assert message in here(*BATCH, *options, status=2).stderr
    assert (here.folder / "out.jsonl").read_bytes() == before
    assert len(provider.calls()) == 2


def test_restart_runs_every_row_again(here):
    prepare(here, "Ada")
    here(*BATCH, "--mock")

    here(*BATCH, "--restart")

    assert outcomes(here) == succeeded(["Ada"])


def test_it_overwrites_no_other_file_and_no_other_batch(here, provider):
    prepare(here, "Ada")
    here.write("mine.csv", "precious")
    assert "not from a batch" in here(*BATCH[:-1], "mine.csv", "--restart", status=2).stderr
    assert "rows itself" in here(*BATCH[:-1], "rows.csv", status=2).stderr

    gate = provider.hold("*")
    with here.start(*BATCH) as first:
        provider.wait_for("*")
        assert "Another batch" in here(*BATCH, "--restart", status=2).stderr
        gate.open()
        here.finish(first)
    assert (here.folder / "mine.csv").read_text() == "precious"


def test_a_sheet_of_results_holds_no_formula(here, provider):
    provider.on("*", '=HYPERLINK("https://example.org")')
    schema = taking(zip={"type": "string"}, change={"type": "number"})
    here.write("w.json", flow(ask("a"), inputSchema=schema, output={"reply": {"text": text_of("a")}}))
    here.write("rows.csv", "Zip;Change;=Note\n01234;-1,5;@home\n")

    here(*BATCH[:-1], "out.csv")

    with (here.folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file, delimiter=";")
    assert row.pop("executionId").startswith("exe_")
    assert row == {
        "line": "2",
        "input.zip": "01234",
        "input.change": "-1,5",
        "input.=Note": "'@home",
        "status": "succeeded",
        "output.reply.text": '\'=HYPERLINK("https://example.org")',
        "checksPassed": "",
        "error": "",
        "costUsd": "0,01",
        "isMock": "false",
    }


def test_a_key_that_is_no_input_is_named_and_copied(here):
    here.write("w.json", greeting())
    here.write_lines("rows.jsonl", [{"who": "Ada", "id": 7}])

    done = here("run", "w.json", "--each", "rows.jsonl", "--out", "out.jsonl")

    [result] = here.read_lines("out.jsonl")
    assert (result["input"], result["otherColumns"]) == ({"who": "Ada"}, {"id": 7})
    assert "only copied to the results: id." in done.stderr


def test_a_batch_goes_on_when_nobody_reads_its_progress(here):
    prepare(here, "Ada", "Bob", "Cy")
    with here.start(*BATCH, "--parallel", "1") as process:
        process.stderr.close()

        assert process.wait() == 0
    assert outcomes(here) == succeeded(["Ada", "Bob", "Cy"])


def test_rows_name_files_beside_them_and_no_others(vouchflow, provider):
    vouchflow.write("w.json", flow(ask("read", input={"attachments": [{"file": "{{input.letter}}"}]})))
    vouchflow.write("post/a.txt", "Dear Ada")
    vouchflow.write("private.txt", "Not for a model")
    rows = vouchflow.write_lines(
        "post/rows.jsonl", [{"letter": name} for name in ("a.txt", "../private.txt")]
    )

    done = vouchflow("run", "w.json", "--each", rows, "--out", "out.jsonl", status=1)

    assert "rows.jsonl:2: The file '../private.txt' is not inside" in done.stderr
    assert ["Dear Ada" in prompt for prompt in provider.prompts()] == [True]


def test_a_terminal_shows_a_progress_bar(here):
    prepare(here, "Ada", "Bob")
    with here.at_terminal(*BATCH) as terminal:
        assert terminal.status() == 0
        assert "━ 2/2" in terminal.text
