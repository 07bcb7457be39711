"""Saving, versions, lists and deleting."""

from tests.support.client import data, error
from tests.support.definitions import approval, ask, flow, must_contain, search


def test_validation_reports_every_fault_with_a_200_and_saving_refuses_them(user):
    draft = flow(search("find"), ask("note", "{{steps.find.output.resluts}}", after=["find", "lost"]))

    validation = data(user.post("/workflows/validate", json=draft))
    refusal = error(user.post("/workflows", json=draft), 422)

    assert validation["valid"] is False
    assert len(validation["errors"]) == 2
    assert refusal["details"] == validation["errors"]
    assert user.read("/workflows") == []


def test_a_capability_without_a_provider_can_be_saved_but_not_started(user):
    workflow_id = user.save(flow({"id": "a", "capability": "github.repo", "input": {"repo": "a/b"}}))

    validation = data(user.post(f"/workflows/{workflow_id}/validate"))
    refusal = error(user.post(f"/workflows/{workflow_id}/executions"), 409)

    [readiness] = validation["readiness"]
    assert (validation["stages"], readiness["available"]) == ([["a"]], False)
    assert "GITHUB_TOKEN" in readiness["message"]
    assert "GITHUB_TOKEN" in refusal["message"]


def test_a_saved_workflow_checks_an_input_without_running(user):
    workflow_id = user.save(flow(ask("a"), inputSchema={"type": "object", "required": ["topic"]}))

    def is_valid(values):
        return data(user.post(f"/workflows/{workflow_id}/validate", json={"input": values}))["valid"]

    assert (is_valid({}), is_valid({"topic": "tides"})) == (False, True)


def test_checking_an_input_finds_a_missing_file_as_a_start_would(user):
    schema = {"type": "object", "properties": {"paper": {"type": "string", "format": "file"}}}
    path = f"/workflows/{user.save(flow(ask('a'), inputSchema=schema))}/validate"

    validation = data(user.post(path, json={"input": {"paper": user.announce(4)["id"]}}))

    assert [fault["path"] for fault in validation["errors"]] == ["input.paper"]


def test_readiness_covers_a_models_research_tools(user):
    asked = {
        "text": "Tides",
        "schema": {"type": "object", "properties": {"height": {"type": "number"}}},
        "tools": ["web.search"],
    }

    validation = data(
        user.post("/workflows/validate", json=flow({"id": "a", "capability": "llm.extract", "input": asked}))
    )

    assert validation["errors"] == []
    assert [each["capability"] for each in validation["readiness"]] == ["llm.extract", "web.search"]


def test_yaml_that_would_be_too_large_to_send_is_refused(user):
    definition = [1] * 20_000
    for _ in range(60):
        definition = {"a": definition}

    assert "2 MiB" in error(user.post("/workflows/format", json={"definition": definition}), 413)["message"]


def test_text_is_read_with_lines_and_written_back(user):
    definition = flow(ask("a", "no"), description="2027-03-04")

    text = data(user.post("/workflows/format", json={"definition": definition}))["text"]
    draft = data(user.post("/workflows/parse", json={"text": text}))
    faulty = data(user.post("/workflows/parse", json={"text": f"{text}maxParalelism: 2\n"}))

    assert draft["definition"] == definition
    assert [fault["line"] for fault in faulty["validation"]["errors"]] == [text.count("\n") + 1]


def test_replacing_raises_the_version_and_keeps_the_earlier_ones(user):
    old, new = flow(ask("a", "old")), flow(ask("a", "new"), name="Renamed")
    workflow_id = user.save(old)
    path = f"/workflows/{workflow_id}"

    replaced = user.put(path, json=new, headers={"if-match": user.get(path).headers["etag"]})

    assert (data(replaced)["version"], replaced.headers["etag"]) == (2, '"2"')
    assert (user.read(path)["definition"], user.read(path, version=1)["definition"]) == (new, old)
    error(user.get(path, params={"version": 3}), 404)
    assert [found["id"] for found in user.read("/workflows", name="Renamed")] == [workflow_id]
    assert user.read("/workflows", name=old["name"]) == []
    assert user.run(workflow_id, workflowVersion=1)["output"]["a"]["text"] == "re: old"


def test_lists_are_newest_first_and_page_by_cursor_or_offset(user):
    newest_first = [user.save(flow(ask("a"))) for _ in range(5)][::-1]

    def ids(records):
        return [record["id"] for record in records]

    assert ids(user.read("/workflows", limit=2)) == newest_first[:2]
    assert ids(user.read("/workflows", limit=2, offset=3)) == newest_first[3:]
    assert ids(user.every("/workflows", limit=2)) == newest_first
    error(user.get("/workflows", params={"cursor": "not a cursor"}), 422)


def test_large_definitions_never_make_a_page_too_large_to_send(user):
    saved = {user.save(flow(ask("a", letter * 1_000_000))) for letter in "abcdefg"}

    assert len(user.get("/workflows").content) < 5_000_000
    assert {workflow["id"] for workflow in user.every("/workflows")} == saved


def test_deleting_takes_everything_of_the_workflow_but_waits_for_active_executions(user):
    waiting = user.run(flow(ask("a", verification=must_contain("re")), approval(after=["a"])))
    path = f"/workflows/{waiting['workflowId']}"
    schedule = data(user.post(f"{path}/schedules", json={"cron": "0 0 1 1 *"}), 201)

    error(user.delete(path), 409)
    user.cancel(waiting["id"])
    data(user.delete(path))

    for gone in (
        path,
        f"{path}?version=1",
        f"/executions/{waiting['id']}",
        f"/executions/{waiting['id']}/steps/a/output",
        f"/verifications/{waiting.step('a')['verificationId']}",
        f"/schedules/{schedule['id']}",
    ):
        error(user.get(gone), 404)
    error(user.post(f"{path}/executions"), 404)
    assert user.every("/workflows") == user.every("/executions") == user.every("/schedules") == []
