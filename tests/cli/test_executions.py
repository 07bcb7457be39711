from tests.cli.workflows import greeting, reviewed
from tests.support.definitions import approval, ask, flow, text_of


def test_list_and_show(vouchflow):
    file = vouchflow.write("w.json", greeting())
    first, second = (vouchflow.json("run", file, "-i", f"who={who}")["id"] for who in ("Ada", "Bob"))

    assert [each["id"] for each in vouchflow.json("executions", "list")] == [second, first]
    [_, line] = vouchflow("executions", "list", "--limit", "1").stdout.splitlines()
    assert line.startswith(f"{second}  ✓ succeeded")
    assert vouchflow.json("executions", "list", "--status", "failed") == []
    assert "re: hello Ada" in vouchflow("executions", "show", first).stdout
    assert "prompt: hello Ada" in vouchflow("executions", "show", first, "--step", "greet").stdout
    vouchflow("executions", "show", "../tokens", status=2)


def test_without_a_terminal_run_says_how_to_approve(vouchflow):
    waiting = vouchflow("run", vouchflow.write("w.json", reviewed()), status=1)
    [advice] = [line for line in waiting.stderr.splitlines() if line.startswith("To approve: vouchflow")]

    execution = vouchflow.json(*advice.split()[3:], "--comment", "Fine.")

    assert (execution["status"], execution["output"]) == ("succeeded", "re: send")
    assert execution["steps"][1]["output"]["comment"] == "Fine."
    vouchflow("executions", "approve", execution["id"], status=2)


def test_reject_and_cancel(vouchflow, provider):
    file = vouchflow.write("w.json", reviewed())
    rejected, cancelled = (vouchflow.json("run", file, status=1)["id"] for _ in range(2))

    assert vouchflow.json("executions", "reject", rejected)["steps"][1]["error"]["code"] == "rejected"
    assert vouchflow.json("executions", "cancel", cancelled)["status"] == "cancelled"
    assert "already ended" in vouchflow("executions", "cancel", cancelled, status=2).stderr
    assert provider.calls("send") == []


def test_one_of_several_approvals_must_be_named(here):
    waiting = here.json("run", here.write("w.json", flow(approval("a"), approval("b"))), status=1)

    assert "Name one: a, b" in here("executions", "approve", waiting["id"], status=2).stderr
    assert here.json("executions", "approve", waiting["id"], "b")["status"] == "waiting"


def test_resume_against_an_edited_file_pays_only_for_the_change(vouchflow, provider):
    def write(prompt):
        return vouchflow.write("w.json", flow(ask("a"), ask("b", prompt, after=["a"]), output=text_of("b")))

    provider.on("broken", provider.failure(400))
    failed = vouchflow.json("run", write("broken"), status=1)

    resumed = vouchflow.json("executions", "resume", failed["id"], "--file", write("mended"))

    assert (resumed["output"], resumed["resumedFrom"]) == ("re: mended", failed["id"])
    assert provider.prompts() == ["a", "broken", "mended"]


def test_resume_with_a_file_leaves_the_pushed_workflow(bare, local_deployment, provider):
    user = local_deployment.new_user()
    bare.environment |= {"VOUCHFLOW_URL": local_deployment.url, "VOUCHFLOW_TOKEN": user.token}
    [pushed] = bare.json("push", bare.write("w.json", flow(ask("a"), ask("b", after=["a"]))))
    started = user.post(f"/workflows/{pushed['id']}/executions", json={}).json()["data"]["id"]
    user.get(f"/executions/{started}?wait=25")

    bare(
        "executions", "resume", started, "--file", bare.write("w.json", flow(ask("a"), ask("c", after=["a"])))
    )

    assert provider.prompts() == ["a", "b", "c"]
    assert bare.json("pull", pushed["id"])["version"] == 1


def test_a_mock_execution_stays_mock_when_approved_or_resumed(here, provider):
    waiting = here.json("run", here.write("w.json", reviewed()), "--mock", status=1)

    assert here.json("executions", "approve", waiting["id"])["output"].startswith("[MOCK]")
    assert here.json("executions", "resume", waiting["id"], status=1)["isMock"]
    assert provider.requests == []
