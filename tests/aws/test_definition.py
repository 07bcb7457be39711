"""The state machine's definition, against the limits of Step Functions and Lambda."""

from tests.aws.walker import DEFINITION, EVENTS, all_states
from vouchflow.base import limits
from vouchflow.sdk.capabilities import CAPABILITIES

STATES = all_states()
ROUTES = {rule["StringEquals"]: rule["Next"] for rule in STATES["Route"]["Choices"]}
STEP = STATES["Steps"]["ItemProcessor"]
LANE = STATES["Items"]["ItemProcessor"]


def most_events(machine, name=None, seen=()):
    """Along the dearest path through each state at most once, with every retry spent. Iterations are extra."""
    name = name or machine["StartAt"]
    if name in seen:
        return 0
    state = machine["States"][name]
    retries = sum(retrier["MaxAttempts"] for retrier in state.get("Retry", []))
    own = EVENTS[state["Type"]] + EVENTS["retry"] * retries
    own += EVENTS["wait"] * state.get("Resource", "").endswith("waitForTaskToken")
    onward = [
        state.get("Next"),
        state.get("Default"),
        *(way["Next"] for way in state.get("Choices", []) + state.get("Catch", [])),
    ]
    return own + max((most_events(machine, to, (*seen, name)) for to in onward if to), default=0)


def test_the_largest_workflow_fits_the_history_with_every_retry_spent():
    # At worst, each element has a lane to itself, and every step is a forEach.
    elements = limits.ELEMENTS_PER_EXECUTION * (EVENTS["iteration"] + most_events(LANE))
    steps = limits.STEPS * (EVENTS["iteration"] + most_events(STEP))
    frame = 2 + most_events(DEFINITION) + 2 * (EVENTS["iteration"] + EVENTS["Map"])

    assert 20_000 < elements + steps + frame < 25_000


def test_each_capability_has_a_task_that_differs_only_in_its_function():
    assert ROUTES.keys() == {*CAPABILITIES, "human.approve", "forEach"}
    tasks = {name: STATES[ROUTES[name]] for name in CAPABILITIES}
    model = tasks["llm.generate"]

    for name, task in tasks.items():
        function = f"${{{name.title().replace('.', '')}Function}}"
        assert task == model | {"Parameters": model["Parameters"] | {"FunctionName": function}}


def test_every_task_has_a_timeout():
    assert all(state["TimeoutSeconds"] for state in STATES.values() if state["Type"] == "Task")


def test_a_throttled_function_is_tried_for_at_least_a_quarter_of_an_hour():
    invocations = {name for name, state in STATES.items() if state.get("Resource", "").endswith("invoke")}

    # If an element's crash cannot be recorded, its whole step's is.
    for name in invocations - {"RecordElementCrash"}:
        retrier = STATES[name]["Retry"][0]
        pauses = [
            retrier["IntervalSeconds"] * retrier["BackoffRate"] ** n for n in range(retrier["MaxAttempts"])
        ]
        assert "Lambda.TooManyRequestsException" in retrier["ErrorEquals"]
        assert sum(min(pause, retrier.get("MaxDelaySeconds", pause)) for pause in pauses) > 900, name
