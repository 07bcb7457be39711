import json

from tests.cli.workflows import greeting
from tests.support.definitions import ask, flow

BROKEN = """\
name: Broken
steps:
  - id: find
    capability: web.search
    input: {query: x}
  - id: note
    capability: llm.generate
    dependsOn: [find]
    input:
      prompt: "Use {{steps.find.output.resluts}}"
"""


def test_validate_reports_every_file(vouchflow):
    good = vouchflow.write("good.json", flow(ask("a"), ask("b"), ask("c", after=["a", "b"])))
    files = [vouchflow.write("broken.yaml", BROKEN), vouchflow.write("twice.yaml", "a: 1\na: 2\n"), good]

    lines = vouchflow("validate", *files, status=1).stdout

    assert "broken.yaml:10:20: error: steps[1].input.prompt:" in lines
    assert "twice.yaml:2:1: error:" in lines
    assert "Stages: a, b → c" in lines
    assert vouchflow.json("validate", good)["stages"] == [["a", "b"], ["c"]]
    assert "Cannot read absent.yaml" in vouchflow("validate", "absent.yaml", status=2).stdout


def test_validate_needs_no_keys(bare):
    assert "ANTHROPIC_API_KEY" in bare("validate", bare.write("w.json", greeting())).stdout


def test_push_makes_a_version_only_for_a_change(vouchflow):
    vouchflow.write("flows/a.json", greeting())
    vouchflow.write("flows/deep/b.json", greeting(name="Other"))
    vouchflow.write("flows/input.json", {"who": "Ada"})

    first = vouchflow.json("push", "flows")
    vouchflow.write("flows/a.json", greeting("changed {{input.who}}"))
    second = vouchflow.json("push", "flows")

    assert [(each["change"], each["version"]) for each in first] == [("created", 1), ("created", 1)]
    assert [(each["change"], each["version"]) for each in second] == [("updated", 2), ("unchanged", 1)]
    assert [each["id"] for each in first] == [each["id"] for each in second]
    assert vouchflow.json("pull", "Greeting", "--version", "1")["definition"] == greeting()


def test_what_is_pulled_pushes_unchanged(vouchflow):
    vouchflow("push", vouchflow.write("w.json", greeting("no\n\t12:30 京都 \x1b \u202e {{input.who}}\r\n")))

    pulled = vouchflow.write("pulled.yaml", vouchflow("pull", "Greeting").stdout)

    assert vouchflow("push", pulled).stdout.startswith("Unchanged")


def test_push_saves_nothing_if_one_file_is_wrong(vouchflow):
    good = vouchflow.write("a.json", greeting())

    assert "b.yaml:10:" in vouchflow("push", good, vouchflow.write("b.yaml", BROKEN), status=2).stderr
    assert "both named" in vouchflow("push", good, vouchflow.write("c.json", greeting()), status=2).stderr
    assert "no saved workflow named 'Greeting'" in vouchflow("pull", "Greeting", status=2).stderr


def test_schedules_are_added_listed_and_removed(vouchflow):
    vouchflow("push", vouchflow.write("w.json", greeting()))
    adding = ("schedules", "add", "Greeting")

    added = vouchflow.json(*adding, "0 9 29 2 *", "--timezone", "Europe/Berlin", "-i", "who=Ada")

    assert (added["input"], added["nextRunAt"][4:19]) == ({"who": "Ada"}, "-02-29T08:00:00")
    assert f"{added['id']}  Greeting  0 9 29 2 * (Europe/Berlin)" in vouchflow("schedules", "list").stdout
    vouchflow(*adding, "whenever", "-i", "who=Ada", status=2)
    vouchflow("schedules", "remove", added["id"])
    assert vouchflow.json("schedules", "list") == []


def test_new_writes_a_starter_and_never_overwrites(bare):
    assert "--mock --input subject=... --input body=..." in bare("new", "ticket-triage").stderr
    assert bare.json("validate", "ticket-triage.yaml")["valid"]

    bare.write("ticket-triage.yaml", "mine")
    bare("new", "ticket-triage", status=2)
    assert (bare.folder / "ticket-triage.yaml").read_text() == "mine"
    assert "research-brief" in bare("new", "nothing", status=2).stderr
    assert "deep-research" in bare("new", "--list").stdout


def test_schema_describes_a_workflow(bare):
    assert json.loads(bare("schema").stdout)["required"] == ["name", "steps"]
