"""What the emulator does not enforce of the template: most roles, permissions, retention and defaults."""

import re

import pytest
import yaml

from scripts.aws_tools import ROOT
from tests.aws.walker import all_states
from vouchflow.aws import steps
from vouchflow.aws.leases import LEASE_SECONDS
from vouchflow.base import limits
from vouchflow.sdk.capabilities import CAPABILITIES


class _TagsAsText(yaml.SafeLoader):
    """Reads `!Ref Table` as that very text."""


_TagsAsText.add_multi_constructor("!", lambda _, tag, node: f"!{tag} {node.value}")
TEMPLATE = yaml.load((ROOT / "template.yaml").read_text(), _TagsAsText)
RESOURCES = TEMPLATE["Resources"]
ENVIRONMENT = TEMPLATE["Globals"]["Function"]["Environment"]["Variables"]


def properties(name):
    return RESOURCES[name]["Properties"]


def of_type(kind):
    return [name for name, resource in RESOURCES.items() if resource["Type"] == kind]


FUNCTIONS = of_type("AWS::Serverless::Function")
CAPABILITY_FUNCTIONS = {name: f"{name.title().replace('.', '')}Function" for name in CAPABILITIES}


def listed(value):
    return value if isinstance(value, list) else [value]


def statements(name):
    for policy in properties(name)["Policies"]:
        policy = properties(policy.removeprefix("!Ref ")) if isinstance(policy, str) else policy
        yield from policy.get("PolicyDocument", policy)["Statement"]


def grants(name):
    return {
        (action, resource)
        for statement in statements(name)
        for action in listed(statement["Action"])
        for resource in listed(statement["Resource"])
    }


def test_the_state_machine_may_do_what_its_tasks_do_and_no_more():
    substitutions = properties("StateMachine")["DefinitionSubstitutions"]
    tasks = [state["Parameters"] for state in all_states().values() if state["Type"] == "Task"]
    invoked = {substitutions[task["FunctionName"][2:-1]] for task in tasks if "FunctionName" in task}
    updates = [task for task in tasks if "TableName" in task]

    assert {substitutions[update["TableName"][2:-1]] for update in updates} == {"!Ref Table"}
    assert grants("StateMachine") == {
        *(("lambda:InvokeFunction", function) for function in invoked),
        ("dynamodb:UpdateItem", "!GetAtt Table.Arn"),
    }
    (condition,) = (each["Condition"] for each in statements("StateMachine") if "Condition" in each)
    partitions = {re.search("'(.*){}'", update["Key"]["pk"]["S.$"])[1] + "*" for update in updates}
    assert condition == {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [*partitions]}}


def test_the_scheduler_may_invoke_the_events_function_and_only_those_who_keep_schedules_lend_it_that_role():
    (trust,) = properties("SchedulerRole")["AssumeRolePolicyDocument"]["Statement"]

    assert trust["Principal"] == {"Service": "scheduler.amazonaws.com"}
    assert grants("SchedulerRole") == {("lambda:InvokeFunction", ENVIRONMENT["STACK_EVENTS_FUNCTION"])}
    passing = ("iam:PassRole", ENVIRONMENT["STACK_SCHEDULER_ROLE"])
    assert [name for name in FUNCTIONS if passing in grants(name)] == ["ApiFunction", "EventsFunction"]


def test_the_arns_that_are_spelled_out_name_the_real_resources():
    events = properties("EventsFunction")["FunctionName"].removeprefix("!Sub ")

    assert ENVIRONMENT["STACK_EVENTS_FUNCTION"].endswith(f":function:{events}")
    assert properties("StateMachine")["Name"] == "!Ref AWS::StackName"
    assert ENVIRONMENT["STACK_STATE_MACHINE"].endswith(":stateMachine:${AWS::StackName}")


def test_only_this_api_may_invoke_its_function():
    permission = properties("ApiPermission")

    assert properties("ApiIntegration")["IntegrationUri"] == "!GetAtt ApiFunction.Arn"
    assert (permission["FunctionName"], permission["Principal"]) == (
        "!Ref ApiFunction",
        "apigateway.amazonaws.com",
    )
    assert permission["SourceArn"].endswith(":${Api}/*")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_has_its_own_narrow_role_and_reserves_nothing(name):
    assert (
        not {"Role", "ReservedConcurrentExecutions", "ProvisionedConcurrencyConfig"} & properties(name).keys()
    )
    assert not [action for action, _ in grants(name) if "*" in action or action == "dynamodb:Scan"]
    assert [action for action, resource in grants(name) if resource == "*"] == ["states:SendTaskSuccess"]


@pytest.mark.parametrize(("capability", "name"), CAPABILITY_FUNCTIONS.items())
def test_a_capability_function_outlasts_the_longest_step_and_can_start_nothing(capability, name):
    longest = steps.LANE_SECONDS + LEASE_SECONDS + limits.STEP_TIMEOUT_MS / 1000

    assert properties(name)["FunctionName"] == f"!Sub ${{AWS::StackName}}-{capability.replace('.', '-')}"
    assert longest < properties(name)["Timeout"] <= 900 < all_states()["RunElements"]["TimeoutSeconds"]
    assert not [action for action, _ in grants(name) if re.match("scheduler|iam|states:Start", action)]


def test_each_function_may_write_and_delete_only_in_the_folders_that_it_keeps():
    def folders(name, wanted):
        return {resource.split("/")[1] for action, resource in grants(name) if action == wanted}

    for name in FUNCTIONS:
        only_the_api = {"uploads", "workflows"} if name == "ApiFunction" else set()
        assert folders(name, "s3:PutObject") == {"executions", "files"} | only_the_api
    for name in CAPABILITY_FUNCTIONS.values():
        assert folders(name, "s3:DeleteObject") == {"uploads"}
    assert folders("ControlFunction", "s3:DeleteObject") == {"uploads", "executions"}


def test_the_data_outlives_the_stack():
    for name in ("Table", "Bucket"):
        assert RESOURCES[name]["DeletionPolicy"] == "RetainExceptOnCreate"
        assert RESOURCES[name]["UpdateReplacePolicy"] == "Retain"
    assert properties("Table")["PointInTimeRecoverySpecification"] == {"PointInTimeRecoveryEnabled": True}
    assert all(properties("Bucket")["PublicAccessBlockConfiguration"].values())


def test_it_defaults_to_production_on_arm64_and_to_keys_taking_effect_within_five_minutes():
    parameters = TEMPLATE["Parameters"]

    assert parameters["AppEnv"]["Default"] == "production"
    assert parameters["Architecture"]["Default"] == "arm64"
    assert "LAYER_ARCHITECTURE ?= arm64" in (ROOT / "layers" / "core" / "Makefile").read_text()
    assert parameters["SettingsRefreshSeconds"]["MaxValue"] <= 300
    assert not re.fullmatch(parameters["AuthTokens"]["AllowedPattern"], "ada:admin:vf_" + "x" * 43)
