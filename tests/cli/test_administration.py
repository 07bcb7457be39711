import json
import re
import signal
import stat

import httpx
import pytest

from tests.cli.command_line import CommandLine
from tests.support.definitions import ask, flow, text_of
from tests.support.waiting import until

KEY = "a-key-with-$igns-0123456789"


def url_in(line):
    return re.search(r"http://127\.0\.0\.1:\d+", line)[0]


def whoami(url, token):
    return httpx.get(f"{url}/api/v1/me", headers={"authorization": f"Bearer {token}"}, trust_env=False)


def test_tokens_are_created_listed_and_revoked(vouchflow):
    admin = vouchflow.admin
    made = vouchflow.json("token", "create", "carol", "admin", **admin)
    listed = vouchflow("token", "list", **admin).stdout

    assert re.fullmatch("carol:admin:[0-9a-f]{64}", made["authTokensEntry"])
    assert made["id"] in listed
    assert made["token"] not in listed
    vouchflow("token", "revoke", "carol", **admin)
    vouchflow("token", "revoke", made["id"], status=2, **admin)


@pytest.mark.parametrize("options", [(), ("--offline",)])
def test_the_first_admins_entry_needs_no_deployment(bare, own_server, options):
    token, entry = (
        line.split()[-1] for line in bare("token", "create", "eve", "admin", *options).stdout.splitlines()
    )

    server = own_server(AUTH_TOKENS=entry)

    assert whoami(server.url, token).json()["data"]["role"] == "admin"


@pytest.mark.parametrize("command", [("serve",), ()])
def test_serve_takes_the_local_token_and_stops_on_ctrl_c(bare, command):
    token = bare("token").stdout.strip()
    with bare.start(*command, "--port", "0", "--no-open", "--mock") as process:
        url = url_in(process.stdout.readline())

        assert whoami(url, token).json()["data"]["name"] == "local"
        assert "--port" in bare("serve", "--port", url.rpartition(":")[2], "--no-open", status=2).stderr
        process.send_signal(signal.SIGINT)
        assert token not in bare.finish(process).stderr


def test_serve_opens_the_browser_signed_in_without_the_token_in_its_arguments(bare):
    browser = bare.folder / bare.write("browser", '#!/bin/sh\necho "$1" > opened\n')
    browser.chmod(0o700)
    opened = bare.folder / "opened"
    with bare.start("serve", "--port", "0", BROWSER=str(browser)) as process:
        url = url_in(process.stdout.readline())
        until(lambda: opened.exists() and opened.read_text(), "the browser")

    page = bare.home / "open-console.html"
    assert opened.read_text().strip() == page.as_uri()
    assert f"{url}/console/#token={bare('token').stdout.strip()}" in page.read_text()
    assert stat.S_IMODE(page.stat().st_mode) == 0o600


def test_only_the_first_serve_offers_setup(bare):
    with bare.at_terminal("--port", "0", "--no-open") as first:
        first.answer("Set them up now?", "n")
        first.expect("Vouchflow is at")
    with bare.at_terminal("--port", "0", "--no-open") as second:
        second.expect("Vouchflow is at")

        assert "Set them up" not in second.text


@pytest.mark.parametrize("settings", [{}, {"LOG_LEVEL": "INFO"}])
def test_serve_logs_requests_on_a_screen_only_if_asked(bare, settings):
    with bare.at_terminal("--port", "0", "--no-open", "--mock", **settings) as terminal:
        terminal.expect("Ctrl-C stops it")
        whoami(url_in(terminal.text), bare("token").stdout.strip())
        terminal.process.send_signal(signal.SIGINT)

        assert terminal.status() == 0
        assert ("/api/v1/me" in terminal.text) == bool(settings)


def test_setup_asks_without_echo(bare):
    with bare.at_terminal("setup") as terminal:
        terminal.answer("ANTHROPIC_API_KEY: ", f" {KEY} ")
        for name in (
            "GEMINI_API_KEY",
            "OPENAI_API_KEY",
            "TYPESAFE_API_KEY",
            "JINA_API_KEY",
            "TAVILY_API_KEY",
            "EXA_API_KEY",
            "GITHUB_TOKEN",
        ):
            terminal.answer(f"{name}: ", "")

        assert terminal.status() == 0
        assert KEY not in terminal.text
        assert "Google may use" in terminal.text
    assert KEY in (bare.home / ".env").read_text()
    assert stat.S_IMODE((bare.home / ".env").stat().st_mode) == 0o600
    assert "✓ anthropic" in bare("providers").stdout


def test_setup_reads_a_pipe(bare, provider):
    bare("setup", stdin="".join(f"{name}={value}\n" for name, value in provider.environment.items()))

    assert bare.json("run", bare.write("w.json", flow(ask("a"), output=text_of("a"))))["output"] == "re: a"
    assert KEY not in bare("setup", stdin=KEY, status=2).stderr


@pytest.mark.aws
def test_setup_writes_a_stacks_secret(bare, aws_deployment):
    stack = aws_deployment.stack

    bare("setup", "--stack", stack.name, stdin=f"UNUSED_SETTING={KEY}\n", **stack.emulator.environment)

    secret = stack.client("secretsmanager").get_secret_value(SecretId=stack.outputs["SettingsSecret"])
    assert json.loads(secret["SecretString"])["UNUSED_SETTING"] == KEY
    assert not (bare.home / ".env").exists()


def test_providers_are_listed_and_probed(vouchflow, provider):
    listed = vouchflow("providers", "list").stdout

    assert "✓ openai" in listed
    assert "set ANTHROPIC_API_KEY" in listed
    assert provider.key not in listed
    assert "✓ openai" in vouchflow("providers", "probe", **vouchflow.admin).stdout
    assert provider.calls() == []


def test_a_failed_probe_gives_status_1(here):
    assert "✗ openai" in here("providers", "probe", status=1, OPENAI_API_KEY="a-wrong-key").stdout


def test_providers_check(bare):
    assert bare.json("providers", "check", "mock")["passed"]
    assert "no provider type acme" in bare("providers", "check", "acme", status=1).stdout


def test_another_home_uses_served_providers(here, tmp_path_factory):
    other = CommandLine(tmp_path_factory.mktemp("other"), {})
    file = other.write("w.json", flow(ask("a"), output=text_of("a")))
    with here.start("providers", "serve", "--port", "0") as process:
        url = url_in(process.stdout.readline())
        token = re.search(r"vf_[\w-]+", (here.home / ".env").read_text())[0]
        assert token not in process.stdout.readline()
        other.environment["VOUCHFLOW_PROVIDER_REMOTE_BASE_URL"] = url

        assert other.json("run", file, VOUCHFLOW_PROVIDER_REMOTE_TOKEN=token)["output"] == "re: a"
        other("run", file, status=1, VOUCHFLOW_PROVIDER_REMOTE_TOKEN=here("token").stdout.strip())


def test_migrate(vouchflow):
    assert re.search("is up to date|is ready", vouchflow("migrate").stdout)


def test_the_home_is_private(here):
    here("run", here.write("w.json", flow(ask("a"))))

    assert [path for path in (here.home, *here.home.rglob("*")) if path.stat().st_mode & 0o077] == []
