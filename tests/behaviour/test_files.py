from tests.support.client import data, error
from tests.support.definitions import ask, flow
from vouchflow.base.limits import FILE_BYTES, MIB


def _reader(**keys):
    schema = {"type": "object", "properties": {"invoice": {"type": "string", "format": "file"}}}
    step = ask("read", "Total?", input={"attachments": [{"file": "{{input.invoice}}"}]}, **keys)
    return flow(step, inputSchema=schema)


def test_an_upload_goes_to_the_model_and_figures_are_traced_to_it(user, provider):
    provider.on("*Total?", "It is 1200.", "It is 1300.")
    criterion = {"type": "numbers_in_step", "path": "text", "source": "input.invoice"}
    workflow_id = user.save(_reader(verification={"criteria": [criterion]}))
    file_id = user.upload("Café bill: $1,200".encode())

    statuses = [user.run(workflow_id, {"invoice": file_id})["status"] for _ in range(2)]

    assert statuses == ["succeeded", "failed"]
    assert "Café bill: $1,200" in provider.prompts()[0]


def test_a_file_may_be_larger_than_a_request_body_but_not_than_its_own_limit(user):
    user.upload(b"x" * 7 * MIB)

    too_large = {"name": "a.pdf", "contentType": "application/pdf", "size": FILE_BYTES + 1}
    assert "20 MiB" in error(user.post("/files", json=too_large), 413)["message"]


def test_a_file_does_not_change_once_it_has_been_used(user, provider):
    upload = user.announce(5)
    user.send_bytes(upload, b"first").raise_for_status()
    workflow_id = user.save(_reader())
    user.run(workflow_id, {"invoice": upload["id"]})

    user.send_bytes(upload, b"other")
    user.run(workflow_id, {"invoice": upload["id"]})

    assert ["first" in prompt for prompt in provider.prompts()] == [True, True]


def test_a_file_that_is_deleted_unsent_or_anothers_starts_nothing(deployment, user):
    deleted = user.upload(b"text")
    data(user.delete(f"/files/{deleted}"))
    path = f"/workflows/{user.save(_reader())}/executions"

    for file_id in (deleted, user.announce(4)["id"], deployment.bob.upload(b"text")):
        error(user.post(path, json={"input": {"invoice": file_id}}), 422)


def test_naming_anothers_file_in_a_step_does_not_read_it(deployment, user, provider):
    theirs = deployment.bob.upload(b"private")

    execution = user.run(flow(ask("a", input={"attachments": [{"file": "{{input.id}}"}]})), {"id": theirs})

    assert execution["status"] == "failed"
    assert provider.calls() == []


def test_a_local_upload_url_takes_one_put_of_the_announced_size_with_its_ticket(local_deployment):
    user = local_deployment.ada
    upload = user.announce(4)
    ticket = upload["uploadUrl"].rpartition("=")[2]
    guessed = {"uploadUrl": upload["uploadUrl"].replace(ticket, "wrong")}
    unknown = {"uploadUrl": upload["uploadUrl"].replace(upload["id"], "file_" + "0" * 26)}

    # A 413 would show that the body was looked at before the ticket.
    assert error(user.send_bytes(guessed, b"x" * (FILE_BYTES + 1)), 404) == error(
        user.send_bytes(unknown, b"text"), 404
    )
    error(user.send_bytes(upload, b"longer"), 422)
    error(user.send_bytes(upload, b"x" * (FILE_BYTES + 1)), 413)
    data(user.send_bytes(upload, b"text"))
    error(user.send_bytes(upload, b"text"), 409)
    assert ticket not in local_deployment.logs()
