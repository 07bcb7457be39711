"""Cold starts of the built functions, beside a bare FastAPI, Mangum, boto3 and Powertools app.

Each start is a new Python 3.13 that sees only what was built and may write no bytecode, as on Lambda. It
imports the handler and then answers one real request against the emulator, so deferred work is counted too.
"""

import json
import os
import shutil
import subprocess
from statistics import median
from typing import NamedTuple

from scripts.aws_tools import ROOT, tool
from tests.aws.faults import Fault, answer
from tests.benchmarks.harness import heading, ms, options, row
from tests.benchmarks.vendors import running_vendors
from tests.support.client import Client
from tests.support.definitions import ask, flow, search
from tests.support.stack import ARCHITECTURE, running_stack

ROUNDS = 10
BARE = "Bare app, from a stock `sam build`"

_BARE_HANDLER = """
import os

import boto3
from aws_lambda_powertools import Logger
from fastapi import FastAPI
from mangum import Mangum

app, logger = FastAPI(), Logger()

@app.get("/api/v1/workflows")
def workflows():
    key = {"pk": {"S": "workflows"}, "sk": {"S": "first"}}
    return {"data": boto3.client("dynamodb").get_item(TableName=os.environ["STACK_TABLE"], Key=key).get("Item")}

handle = Mangum(app, lifespan="off")
"""

_START = """
import sys, time
sys.path[:0] = sys.argv[2:]
clocks = lambda: (time.perf_counter(), time.process_time())
began = clocks()
import handler
imported = clocks()
import json, types
context = types.SimpleNamespace(function_name="cold", aws_request_id="start")
reply = handler.handle(json.loads(sys.argv[1]), context)
answered = clocks()
assert reply.get("statusCode", 200) == 200, reply
print(json.dumps([end[clock] - began[clock] for clock in (0, 1) for end in (imported, answered)]))
"""


class Times(NamedTuple):
    imported: float
    answered: float
    imported_cpu: float
    answered_cpu: float


def build_bare_app(emulator):
    """With the versions that the layer has. Gives it as built, and a copy with bytecode."""
    folder = emulator.folder / "bare"
    (folder / "code").mkdir(parents=True)
    pins = (ROOT / "requirements/layer.txt").read_text().replace("botocore", "boto3").splitlines()
    wanted = [
        pin for pin in pins if pin.split("==")[0] in ("aws-lambda-powertools", "boto3", "fastapi", "mangum")
    ]
    (folder / "code/requirements.txt").write_text("\n".join(wanted))
    (folder / "code/handler.py").write_text(_BARE_HANDLER)
    properties = {"CodeUri": "code", "Handler": "handler.handle", "Runtime": "python3.13"}
    function = {
        "Type": "AWS::Serverless::Function",
        "Properties": properties | {"Architectures": [ARCHITECTURE]},
    }
    template = {"Transform": "AWS::Serverless-2016-10-31", "Resources": {"Bare": function}}
    (folder / "template.json").write_text(json.dumps(template))

    # SAM needs pip, which its own environment lacks and the Python behind that has.
    python = (tool("sam") / "python").resolve()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    environment |= emulator.environment | {
        "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}",
        "SAM_CLI_TELEMETRY": "0",
    }
    run([tool("sam") / "sam", "build"], cwd=folder, env=environment)
    built = folder / ".aws-sam/build/Bare"
    assert not any(built.rglob("*.pyc")), "A stock build now ships bytecode."
    compiled = shutil.copytree(built, folder / "compiled")
    run([python, "-m", "compileall", "-q", "-j0", compiled])
    return built, compiled


def run(command, **keywords):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **keywords)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def list_request(token):
    path = "/api/v1/workflows"
    return {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": "limit=1",
        "headers": {"host": "127.0.0.1", "authorization": f"Bearer {token}"},
        "requestContext": {"http": {"method": "GET", "path": path, "sourceIp": "127.0.0.1"}},
    }


def starts(stack, admin):
    """A function for each contender, which starts it once and gives its `Times`."""
    deployed = stack.client("lambda").get_function_configuration(FunctionName=f"{stack.name}-api")
    environment = deployed["Environment"]["Variables"] | stack.emulator.environment
    layer = stack.build / "CoreLayer/python"
    bare, compiled = build_bare_app(stack.emulator)

    def start(event, *folders):
        command = [tool("sam") / "python", "-I", "-S", "-B", "-c", _START, json.dumps(event), *folders]
        return Times(*json.loads(run(command, env=environment).splitlines()[-1]))

    def start_step(function, step):
        execution_id = admin.start(flow(step))
        times = start({"executionId": execution_id, "stepId": step["id"]}, stack.build / function, layer)
        assert admin.execution(execution_id)["status"] == "succeeded"
        return times

    request = list_request(stack.token)
    return {
        BARE: lambda: start(request, bare),
        "Bare app, given bytecode": lambda: start(request, compiled),
        "API function: a list of workflows": lambda: start(request, stack.build / "ApiFunction", layer),
        "Search function: a step, on Tavily": lambda: start_step("WebSearchFunction", search("a")),
        "Model function: a step, on OpenAI": lambda: start_step("LlmGenerateFunction", ask("a")),
        "Model function: a step, on Anthropic": lambda: start_step(
            "LlmGenerateFunction", ask("a", provider="anthropic")
        ),
    }


def main():
    rounds = ROUNDS // options(__doc__).parse_args().shrink
    with (
        running_vendors() as vendors,
        running_stack(vendors, proxied=True) as stack,
        Client(stack.url, token=stack.token) as admin,
    ):
        # No run of the state machine begins, so each released step is left for a cold function to take.
        stack.client("events").disable_rule(Name=stack.rule("Sweep"))
        stack.emulator.proxy.intercept = Fault("StartExecution", answer({}), times=float("inf"))
        contenders = starts(stack, admin)
        # They take turns, after one round that brings their files into the page cache.
        samples = [{name: start() for name, start in contenders.items()} for _ in range(rounds + 1)][1:]

    medians = {
        name: Times(*map(median, zip(*(each[name] for each in samples), strict=True))) for name in contenders
    }
    heading(
        "Cold start (share of the bare app's)",
        "Import",
        "To the first answer",
        "Import, CPU",
        "To the answer, CPU",
    )
    for name, times in medians.items():
        row(name, *(f"{ms(own)} ({own / bare:.2f})" for own, bare in zip(times, medians[BARE], strict=True)))


if __name__ == "__main__":
    main()
