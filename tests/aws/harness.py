"""Small workflows, and the state machine as someone in the Step Functions console sees it."""

import json

from tests.support.waiting import until


def ask(step_id, *after, prompt=None, **keys):
    step = {"id": step_id, "capability": "llm.generate", "input": {"prompt": prompt or step_id}}
    return step | {"dependsOn": list(after)} | keys


def flow(*steps, **keys):
    return {"name": "On AWS", "steps": list(steps), **keys}


def chain(length):
    """Each step reads the input and the step before it."""
    steps = [ask("s0", prompt="{{input.topic}}")]
    for number in range(1, length):
        prompt = f"{{{{input.topic}}}} {{{{steps.s{number - 1}.output.stopReason}}}}"
        steps.append(ask(f"s{number}", f"s{number - 1}", prompt=prompt))
    return flow(*steps)


class Machine:
    def __init__(self, stack):
        self._arn = stack.outputs["StateMachine"]
        self._client = stack.client("stepfunctions")

    def run_of(self, execution_id):
        return f"{self._arn.replace(':stateMachine:', ':execution:')}:{execution_id}"

    def start(self, request):
        started = self._client.start_execution(stateMachineArn=self._arn, input=json.dumps(request))
        return started["executionArn"]

    def stop(self, run):
        self._client.stop_execution(executionArn=run)

    def describe(self, run):
        return self._client.describe_execution(executionArn=run)

    def finish(self, run):
        until(lambda: self.describe(run)["status"] != "RUNNING", f"{run} to end", timeout=240, pause=0.2)
        return self.describe(run)

    def output(self, run):
        ended = self.finish(run)
        assert ended["status"] == "SUCCEEDED", ended
        return json.loads(ended["output"])
