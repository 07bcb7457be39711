"""Settings in the secret, provider packages, logs, metrics, and what a browser needs of S3."""

import json
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest

from scripts.aws_tools import ROOT
from tests.aws.faults import Fault, refusal
from tests.aws.harness import ask, flow
from tests.support.client import error
from tests.support.waiting import until
from vouchflow.aws.stack_secret import read_settings, save_stack_settings
from vouchflow.base.errors import ConfigurationError, UnavailableError
from vouchflow.workflow.documents import read_document

PLANTED = "planted-7f3a9c1d-key"


def log_lines(stack):
    return [json.loads(line) for line in stack.logs().splitlines() if line.startswith("{")]


def test_a_secret_edited_by_hand_is_read_as_meant():
    secret = '{" A ": true, "B": 5, "C": "x", "D": null}'

    assert read_settings(secret) == {"A": "true", "B": "5", "C": "x"}


@pytest.mark.parametrize("secret", [f"KEY={PLANTED}", f'["{PLANTED}"]', f'{{"KEY": "{PLANTED}",}}'])
def test_a_damaged_secret_is_named_and_not_quoted(secret):
    with pytest.raises(ConfigurationError, match="The stack's secret") as raised:
        read_settings(secret)

    assert PLANTED not in raised.value.message


@pytest.mark.aws
def test_a_key_saved_to_the_stack_takes_effect_without_a_deploy(stack, admin, configure):
    def configured():
        return {each["name"] for each in admin.read("/providers")["providers"] if each["configured"]}

    before = configured()

    save_stack_settings(stack.name, {"EXA_API_KEY": PLANTED}, stack.emulator.product_clients)
    until(lambda: configured() == before | {"exa"} != before, "the key to be read", pause=0.5)

    save_stack_settings(stack.name, {"EXA_API_KEY": ""}, stack.emulator.product_clients)
    until(lambda: configured() == before, "the key to be dropped", pause=0.5)


@pytest.mark.aws
def test_saving_to_an_unknown_stack_says_so(stack):
    with pytest.raises(UnavailableError, match=r"stack other.*does not exist"):
        save_stack_settings("other", {"EXA_API_KEY": PLANTED}, stack.emulator.product_clients)


@pytest.mark.aws
def test_a_bad_setting_is_named_and_mending_it_is_enough(admin, configure):
    configure(MAX_CONCURRENT_EXECUTIONS="many")

    assert admin.get("/health").status_code == 200
    assert "MAX_CONCURRENT_EXECUTIONS" in error(admin.get("/me"), 500)["message"]

    configure()
    assert admin.read("/me")["name"] == "operator"


@pytest.mark.aws
def test_a_warm_function_outlasts_trouble_with_the_secret(admin, intercept):
    admin.read("/me")
    fault = intercept(Fault("GetSecretValue", refusal("AccessDeniedException")))

    until(lambda: admin.read("/me") and fault.seen, "the secret to be read again", pause=0.5)


@pytest.mark.aws
def test_logs_carry_ids_and_metrics_but_no_key_or_body(stack, admin, machine, provider, configure):
    configure(LOG_LEVEL="debug")
    provider.on("*", provider.failure(401, f"The key {provider.key} is wrong."))

    execution = admin.run(flow(ask("a", prompt="a private prompt")))
    ended = machine.finish(machine.run_of(execution["id"]))
    with pytest.raises(RuntimeError, match="REDACTED") as crash:
        stack.invoke("llm-generate", {"executionId": execution["id"], "stepId": provider.key})

    lines = log_lines(stack)
    assert any(
        line.get("execution_id") == execution["id"] and line.get("step_id") == "a" and line.get("request_id")
        for line in lines
    )
    assert any(line.get("ProviderErrors") == [1] and line["service"] == stack.name for line in lines)
    assert any(line.get("FunctionFailures") == [1] for line in lines)
    rows = stack.client("dynamodb").scan(TableName=stack.outputs["Table"])["Items"]
    for secret in (provider.key, stack.token):
        assert secret not in f"{stack.logs()} {rows} {ended} {execution} {crash.value}"
    assert "a private prompt" not in stack.logs()


@pytest.mark.aws
def test_a_browser_may_upload_exactly_the_announced_bytes(stack, admin):
    upload = admin.announce(5)
    url = urlsplit(upload["uploadUrl"])
    asking = {
        "origin": stack.url,
        "access-control-request-method": "PUT",
        "access-control-request-headers": "content-type",
    }

    assert (
        f"{url.scheme}://{url.netloc}"
        in admin.get(f"{stack.url}/console/").headers["content-security-policy"]
    )
    assert httpx2.options(upload["uploadUrl"], headers=asking, trust_env=False).headers[
        "access-control-allow-origin"
    ] in ("*", stack.url)
    assert parse_qs(url.query)["X-Amz-SignedHeaders"] == ["content-length;host"]
    assert admin.send_bytes(upload, b"too long").status_code == 403
    assert admin.send_bytes(upload, b"hello").status_code == 200


@pytest.mark.aws
def test_the_example_provider_package_runs_as_two_instances(admin):
    workflow = read_document(ROOT / "examples" / "vouchflow-handbook" / "two-sites.yaml").data

    output = admin.run(workflow)["output"]

    assert output["staff"][0]["url"] == "https://staff.example.org/leave"
    assert output["public"][0]["snippet"] == "Everyone has thirty "


@pytest.mark.aws
def test_the_largest_reply_fits_lambdas_limit_however_it_would_be_escaped(stack, admin, provider):
    provider.on("*", '"' * 1_900_000)
    execution_id = admin.run(flow(ask("a"), output="done"))["id"]
    path = f"/api/v1/executions/{execution_id}"
    request = {"http": {"method": "GET", "path": path, "sourceIp": "127.0.0.1"}}
    event = {
        "version": "2.0",
        "requestContext": request,
        "headers": {"authorization": f"Bearer {stack.token}"},
    }

    reply = stack.invoke("api", event)

    assert reply["statusCode"] == 200
    assert 3_800_000 < len(json.dumps(reply)) < 6_000_000


@pytest.mark.aws
def test_the_setup_command_stores_keys_in_the_stacks_secret(stack, stack_settings, configure, tmp_path):
    command = [sys.executable, "-m", "vouchflow", "setup", "--stack", stack.name]
    environment = stack.emulator.environment | {"VOUCHFLOW_HOME": str(tmp_path)}

    done = subprocess.run(
        command, input=f"EXA_API_KEY={PLANTED}\n", env=environment, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    secret = stack.client("secretsmanager").get_secret_value(SecretId=stack.outputs["SettingsSecret"])
    assert json.loads(secret["SecretString"]) == stack_settings | {"EXA_API_KEY": PLANTED}
    assert PLANTED not in done.stdout + done.stderr
