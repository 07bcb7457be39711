"""Runs the state machine's definition as strictly as AWS would, against the deployed functions.

The emulator lets a missing path pass as null, ignores the size limit, and keeps little history inside a
Map. This fails on a missing path or an unknown field, and counts what AWS limits and bills. It takes a
Map's iterations one after another, which works because steps are listed in topological order.
"""

import json
import re
from collections import Counter

from botocore.exceptions import ClientError

from scripts.aws_tools import ROOT
from tests.aws.harness import Machine
from vouchflow.base.ids import new_id

DEFINITION = json.loads((ROOT / "statemachines" / "execution.asl.json").read_text())

EVENTS = {"Task": 5, "Map": 4, "Choice": 2, "Succeed": 2, "Fail": 1, "iteration": 2, "retry": 3, "wait": 1}
"""History events. A task that waits for a token has one more than other tasks."""

_FIELDS = {
    *("Type", "Comment", "Next", "End", "Resource", "Parameters", "TimeoutSeconds", "Retry", "Catch"),
    *("ResultSelector", "ResultPath", "OutputPath", "ItemsPath", "ItemProcessor"),
    *("Choices", "Default", "ErrorPath", "CausePath"),
}


def all_states(machine=DEFINITION):
    states = dict(machine["States"])
    for state in machine["States"].values():
        states |= all_states(state["ItemProcessor"]) if "ItemProcessor" in state else {}
    return states


class TaskError(Exception):
    pass


class RunFailedError(Exception):
    """Its arguments are the run's error and cause."""


class Walker:
    """`crashes(state name, payload)` says which tasks fail, and `on_wait(key)` is told of each real wait."""

    def __init__(self, stack, crashes=lambda name, payload: False, on_wait=None):
        self.stack, self.crashes, self.on_wait = stack, crashes, on_wait
        self.visits = Counter()
        self.events = 2
        self.largest_state = 0
        arn = stack.outputs["StateMachine"]
        deployed = stack.client("stepfunctions").describe_state_machine(stateMachineArn=arn)["definition"]
        self._machine = json.loads(deployed)
        self._context = {"Task": {"Token": "already-answered"}}

    def run(self, workflow_id, values=None):
        self._context["Execution"] = {"Id": Machine(self.stack).run_of(new_id("walk"))}
        return self._walk(self._machine, {"workflowId": workflow_id, "input": values or {}})

    def _walk(self, machine, data):
        name = machine["StartAt"]
        while name:
            state = machine["States"][name]
            assert state.keys() <= _FIELDS, f"The walker does not know all of {name}."
            self.visits[name] += 1
            self.events += EVENTS[state["Type"]]
            self._measure(data)
            name, data = self._enter(name, state, data)
        return self._measure(data)

    def _enter(self, name, state, data):
        match state["Type"]:
            case "Succeed":
                return None, data
            case "Fail":
                raise RunFailedError(
                    self._read(state["ErrorPath"], data), self._read(state["CausePath"], data)
                )
            case "Choice":
                return next(
                    (rule["Next"] for rule in state["Choices"] if self._holds(rule, data)), state["Default"]
                ), data
        try:
            result = self._measure(
                self._task(name, state, data) if state["Type"] == "Task" else self._map(state, data)
            )
        except TaskError as error:
            for catcher in state.get("Catch", []):
                if {"States.ALL", str(error)} & set(catcher["ErrorEquals"]):
                    return catcher["Next"], _place(catcher, data, {"Error": str(error)})
            raise
        if "ResultSelector" in state:
            result = self._fill(state["ResultSelector"], result)
        return state.get("Next"), self._read(state.get("OutputPath", "$"), _place(state, data, result))

    def _map(self, state, data):
        items = self._read(state["ItemsPath"], data)
        assert isinstance(items, list)
        assert len(items) <= 40, "An iteration that waits without a seat can deadlock the others."
        self.events += EVENTS["iteration"] * len(items)
        return [self._walk(state["ItemProcessor"], item) for item in items]

    def _task(self, name, state, data):
        parameters = self._measure(self._fill(state["Parameters"], data))
        if state["Resource"].endswith("lambda:invoke"):
            if self.crashes(name, parameters["Payload"]):
                raise TaskError("Sandbox.Timedout")
            function = parameters["FunctionName"].rpartition(":")[2].removeprefix(f"{self.stack.name}-")
            return {"Payload": self.stack.invoke(function, parameters["Payload"]), "StatusCode": 200}
        self.events += EVENTS["wait"]
        try:
            self.stack.client("dynamodb").update_item(**parameters)
        except ClientError as error:
            raise TaskError(f"DynamoDb.{error.response['Error']['Code']}") from error
        self.on_wait(parameters["Key"])
        return {}

    def _holds(self, rule, data):
        (comparison,) = rule.keys() - {"Variable", "Next"}
        value = self._read(rule["Variable"], data)
        assert isinstance(value, {"StringEquals": str, "BooleanEquals": bool}[comparison])
        return value == rule[comparison]

    def _fill(self, template, data):
        if not isinstance(template, dict):
            return template
        return {
            key.removesuffix(".$"): (self._read if key.endswith(".$") else self._fill)(value, data)
            for key, value in template.items()
        }

    def _read(self, path, data):
        if call := re.fullmatch(r"States\.Format\('(.*)', (\S+)\)", path):
            return call[1].format(self._read(call[2], data))
        root, *keys = path.split(".")
        value = {"$": data, "$$": self._context}[root]
        for key in keys:
            assert key in value, f"{path} is not in {data}."
            value = value[key]
        return value

    def _measure(self, value):
        self.largest_state = max(self.largest_state, len(json.dumps(value)))
        return value


def _place(state, data, result):
    path = state.get("ResultPath", "$")
    if path is None:
        return data
    return result if path == "$" else {**data, path.removeprefix("$."): result}
