"""The real template, built by `sam build` and deployed to the emulator. Run as a module, it stays up."""

import json
import os
import platform
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from uv import find_uv_bin

from scripts.aws_tools import ROOT, tool
from tests.support.emulator import running_emulator
from tests.support.forwarder import forwarding
from vouchflow.base.tokens import new_token, token_hash

NAME = "vouchflow"
ARCHITECTURE = "arm64" if platform.machine() in ("arm64", "aarch64") else "x86_64"

_SETTINGS_REFRESH_SECONDS = 2
# The template sets these, and the secret cannot.
_PARAMETERS = {"APP_ENV": "AppEnv", "AUTH_TOKENS": "AuthTokens"}


class Stack:
    """`url` is the API's and the console's, and `token` an admin's."""

    def __init__(self, emulator, token):
        self.emulator = emulator
        self.client = emulator.client
        self.token = token
        self.name = NAME
        self.url = None
        self.build = emulator.folder / "build"
        self.layer = self.build / "CoreLayer" / "python"
        outputs = self.client("cloudformation").describe_stacks(StackName=NAME)["Stacks"][0]["Outputs"]
        self.outputs = {output["OutputKey"]: output["OutputValue"] for output in outputs}

    def configure(self, settings):
        """Replace what the secret holds, and wait until every function would read it again."""
        self.client("secretsmanager").put_secret_value(
            SecretId=self.outputs["SettingsSecret"],
            SecretString=json.dumps(
                {name: value for name, value in settings.items() if name not in _PARAMETERS}
            ),
        )
        time.sleep(_SETTINGS_REFRESH_SECONDS)

    def invoke(self, function, event):
        """Call a function, such as `events` or `llm-generate`, and give its answer."""
        reply = self.client("lambda").invoke(FunctionName=f"{NAME}-{function}", Payload=json.dumps(event))
        answer = json.loads(reply["Payload"].read() or "null")
        if "FunctionError" in reply:
            raise RuntimeError(f"The {function} function failed: {answer}")
        return answer

    def run_alone(self, code, *folders):
        """Run Python as in a function, but with only `folders` on its path and no bytecode written."""
        deployed = self.client("lambda").get_function_configuration(FunctionName=f"{NAME}-api")
        environment = deployed["Environment"]["Variables"] | self.emulator.environment
        script = f"import sys; sys.path[:0] = sys.argv[1:]\n{code}"
        command = [tool("sam") / "python", "-I", "-S", "-B", "-c", script, *folders]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def sweep(self):
        self.invoke("events", {"sweep": True})

    def rule(self, event):
        """The name of the rule behind one of the events function's events, such as `Sweep`."""
        found = self.client("cloudformation").describe_stack_resource(
            StackName=NAME, LogicalResourceId=f"EventsFunction{event}"
        )
        return found["StackResourceDetail"]["PhysicalResourceId"]

    def logs(self):
        """All that the functions have logged."""
        logs = self.client("logs")
        return "\n".join(
            event["message"]
            for group in logs.describe_log_groups()["logGroups"]
            for page in logs.get_paginator("filter_log_events").paginate(logGroupName=group["logGroupName"])
            for event in page["events"]
        )


@contextmanager
def running_stack(settings=None, *, provider_packages=(), **emulator_options):
    """`settings` are by their variables' names. Unless they say otherwise, APP_ENV is development."""
    token = new_token()
    settings = {"APP_ENV": "development", **(settings or {})}
    admin = f"operator:admin:{token_hash(token)}"
    settings["AUTH_TOKENS"] = ",".join(filter(None, [settings.get("AUTH_TOKENS"), admin]))
    with running_emulator(**emulator_options) as emulator:
        _deploy(emulator, settings, provider_packages)
        _move_scheduler_grants_to_the_default_group(emulator)
        stack = Stack(emulator, token)
        stack.configure(settings)
        with forwarding(emulator.port, host=urlsplit(stack.outputs["Url"]).netloc) as gateway:
            stack.url = gateway.url
            yield stack


def sam(emulator, *arguments, **variables):
    """Run the SAM CLI in the emulator's folder."""
    folder = tool("sam")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    python = (folder / "python").resolve()
    environment |= emulator.environment | variables
    environment |= {
        "PATH": os.pathsep.join([str(python.parent), str(Path(find_uv_bin()).parent), os.environ["PATH"]]),
        "SAM_CLI_TELEMETRY": "0",
        "SAM_CLI_POLL_DELAY": "1",
    }
    command = [folder / "sam", *arguments, "--config-file", ROOT / "samconfig.toml"]
    done = subprocess.run(command, env=environment, cwd=emulator.folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"sam {arguments[0]} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")


def _deploy(emulator, settings, provider_packages):
    build = {"LAYER_ARCHITECTURE": ARCHITECTURE, "PROVIDER_PACKAGES": " ".join(map(str, provider_packages))}
    parameters = {parameter: settings[name] for name, parameter in _PARAMETERS.items()}
    parameters |= {"Architecture": ARCHITECTURE, "SettingsRefreshSeconds": _SETTINGS_REFRESH_SECONDS}
    overrides = [f"{name}={value}" for name, value in parameters.items()]
    sam(emulator, "build", "--template", ROOT / "template.yaml", "--build-dir", "build", **build)
    sam(emulator, "deploy", "--template", "build/template.yaml", "--parameter-overrides", *overrides)


def _move_scheduler_grants_to_the_default_group(emulator):
    """The emulator judges every schedule as if it were in that group. The template names the stack's own."""
    iam = emulator.client("iam")
    for policy in iam.list_policies(Scope="Local")["Policies"]:
        version = iam.get_policy_version(PolicyArn=policy["Arn"], VersionId=policy["DefaultVersionId"])
        document = json.dumps(version["PolicyVersion"]["Document"])
        changed = document.replace(f":schedule/{NAME}/", ":schedule/default/")
        iam.create_policy_version(PolicyArn=policy["Arn"], PolicyDocument=changed, SetAsDefault=True)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    print("Building and deploying to the emulator...", file=sys.stderr)
    with suppress(KeyboardInterrupt), running_stack({"ENABLE_MOCK_PROVIDERS": "true"}) as stack:
        print(f"export VOUCHFLOW_URL={stack.url} VOUCHFLOW_TOKEN={stack.token}")
        print(f"Console: {stack.url}/console/#token={stack.token}")
        print(f"AWS endpoint: {stack.emulator.environment['AWS_ENDPOINT_URL']} (both keys are `test`)")
        print("Every provider is the mock. Ctrl-C stops the stack and discards its data.", flush=True)
        signal.pause()
