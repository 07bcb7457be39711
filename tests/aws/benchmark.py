"""Cold imports and scheduling overhead on the emulated stack: python -m tests.aws.benchmark"""

import json
from datetime import datetime
from importlib.metadata import version
from statistics import median

from tests.aws.harness import Machine, ask, flow
from tests.support.client import Client
from tests.support.provider import ScriptedProvider
from tests.support.stack import ARCHITECTURE, running_stack, sam

ROUNDS = 9

BARE_PACKAGES = ("aws-lambda-powertools", "boto3", "fastapi", "mangum")
BARE_HANDLER = """
import boto3
from aws_lambda_powertools import Logger, Metrics
from fastapi import FastAPI
from mangum import Mangum

logger, metrics, app = Logger(), Metrics(namespace="Bare"), FastAPI()
app.get("/")(lambda: {})
handle = Mangum(app)
"""

# Processor time, so that other work on the machine matters less.
TIMED_IMPORT = "import time; start = time.process_time(); import handler; print(time.process_time() - start)"


def build_bare_app(emulator):
    """The same libraries under an empty app, as a stock `sam build` ships them."""
    source = emulator.folder / "bare"
    source.mkdir()
    (source / "handler.py").write_text(BARE_HANDLER)
    (source / "requirements.txt").write_text("\n".join(f"{name}=={version(name)}" for name in BARE_PACKAGES))
    function = {
        "CodeUri": ".",
        "Handler": "handler.handle",
        "Runtime": "python3.13",
        "Architectures": [ARCHITECTURE],
    }
    resources = {"Bare": {"Type": "AWS::Serverless::Function", "Properties": function}}
    template = source / "template.json"
    template.write_text(json.dumps({"Transform": "AWS::Serverless-2016-10-31", "Resources": resources}))
    sam(emulator, "build", "--template", template, "--build-dir", "bare-build")
    return emulator.folder / "bare-build" / "Bare"


def cold_imports(stack):
    apps = {
        "bare app": [build_bare_app(stack.emulator)],
        "API function": [stack.build / "ApiFunction", stack.layer],
        "search function": [stack.build / "WebSearchFunction", stack.layer],
    }
    rounds = [
        {name: float(stack.run_alone(TIMED_IMPORT, *path)) for name, path in apps.items()}
        for _ in range(ROUNDS)
    ]
    seconds = {name: median(each[name] for each in rounds) for name in apps}
    for name, taken in seconds.items():
        print(
            f"Cold import, {name}: {taken * 1000:.0f} ms, {taken / seconds['bare app']:.2f} of the bare app's"
        )


def skewed_graph(stack, provider):
    """Two branches, of 8 s then 1 s and of eight steps of 1 s, and a join of 1 s."""
    provider.on("*", "done", delay=1)
    provider.on("long", "done", delay=8)
    short = [ask("s0"), *(ask(f"s{number}", f"s{number - 1}") for number in range(1, 8))]
    critical_path = 10
    ratios = []
    with Client(stack.url, token=stack.token) as admin:
        workflow_id = admin.save(flow(ask("long"), ask("tail", "long"), *short, ask("join", "tail", "s7")))
        for _ in range(4):
            execution_id = admin.start(workflow_id)
            Machine(stack).output(Machine(stack).run_of(execution_id))
            execution = admin.execution(execution_id)
            start, end = (datetime.fromisoformat(execution[key]) for key in ("createdAt", "finishedAt"))
            ratios.append((end - start).total_seconds() / critical_path)
    print(f"Skewed graph, warm: {median(ratios[1:]):.2f} of its critical path")


if __name__ == "__main__":
    with ScriptedProvider() as provider, running_stack(provider.environment) as stack:
        cold_imports(stack)
        skewed_graph(stack, provider)
