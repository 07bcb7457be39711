"""Many executions against providers that fail three times in ten, in every way that a server can."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.soak.capped import peak_mib
from tests.soak.records import Records, assert_intact, logged_errors
from tests.soak.sizes import bounded, report, sized
from tests.soak.vendors import WAYS_TO_FAIL, Vendors, tagged, tagged_element
from tests.support.definitions import ask, ask_each, flow, search
from tests.support.provider import CALL_TOKENS, CALL_USD, prices
from vouchflow.storage.rollups import NANO

pytestmark = bounded

EXECUTIONS = sized(40, 10_000)
AT_ONCE = sized(40, 100)
TIMEOUT_MS = 2000
# A clean run fits, with room for one answer that is paid for and lost.
BUDGET_USD = 0.05

# Each 429 halves the requests that an instance is sent at once, so the load is spread over several.
INSTANCES = range(sized(4, 16))
NAMED_FAILURES = {
    "budget_exceeded",
    "malformed_response",
    "network_error",
    "provider_unavailable",
    "rate_limited",
    "timeout",
}


def _workflow(instance):
    model = {"provider": f"model{instance}"}
    return flow(
        search("find", tagged("find"), continueOnError=True, provider=f"search{instance}"),
        ask_each("each", tagged_element("each"), continueOnError=True, **model),
        ask("join", tagged("join"), after=["find", "each"], **model),
        budgetUsd=BUDGET_USD,
    )


def _instances():
    settings = {
        "VOUCHFLOW_PROVIDERS": ",".join(f"model{each}:openai,search{each}:tavily" for each in INSTANCES)
    }
    for each in INSTANCES:
        for name, rate in prices(read=0, written=CALL_USD / CALL_TOKENS * 1e6).items():
            settings[name.replace("OPENAI", f"MODEL{each}")] = rate
    return settings


def test_all_end_within_budget_and_their_records_match_what_the_providers_saw(own_server):
    with Vendors(failing=0.3) as vendors, ThreadPoolExecutor(AT_ONCE) as threads:
        server = own_server(
            **vendors.environment,
            **_instances(),
            LOG_LEVEL="WARNING",
            MAX_CONCURRENT_EXECUTIONS=str(AT_ONCE * 3 // 4),
            PROVIDER_TIMEOUT_MS=str(TIMEOUT_MS),
            LLM_TIMEOUT_MS=str(TIMEOUT_MS),
        )
        workflow_ids, started = [server.ada.save(_workflow(each)) for each in INSTANCES], time.monotonic()

        def run(number):
            return server.ada.run(workflow_ids[number % len(INSTANCES)], {"items": ["oak", "elm"]})["status"]

        statuses = Counter(threads.map(run, range(EXECUTIONS)))
        seconds = time.monotonic() - started

    records = Records.of_home(server.host.home)
    records.assert_at_rest()
    assert_intact(server.host.home)
    assert statuses.keys() <= {"succeeded", "failed"}
    assert Counter(state.status for state in records.states()) == statuses
    outcomes = Counter(outcome for each in vendors.seen.values() for outcome in each)
    assert outcomes.keys() == {"ok", *WAYS_TO_FAIL}
    failures, never_arrived = _check_calls(records, vendors)
    _check_budgets(records, vendors)
    assert logged_errors(server) == []
    report(
        "Failing providers",
        executions=EXECUTIONS,
        **statuses,
        requests=vendors.total,
        timed_out_on_their_way=never_arrived,
        outcomes=dict(outcomes),
        failed_calls=dict(failures),
        seconds=round(seconds),
        peak_MiB=peak_mib(server.host.process.pid),
    )


def _check_calls(records, vendors):
    """Gives the count of each way in which a call failed, and of the requests that never arrived."""
    results = {unit: result for unit, result in records.results().items() if result.calls}
    assert vendors.seen.keys() <= results.keys()
    never_arrived = 0
    for unit, result in results.items():
        calls, outcomes = json.loads(bytes(result.calls.inline)), vendors.seen.get(unit, [])
        assert result.tally.attempts == sum(call["attempts"] for call in calls) <= 3
        assert result.status == "failed" or outcomes[-1] == "ok"
        # On a starved machine a request can time out on its way. Then the call took one more timeout.
        timeouts = sum(call["latencyMs"] for call in calls) // TIMEOUT_MS
        unexplained = max(timeouts - outcomes.count("hang") - outcomes.count("drip"), 0)
        assert 0 <= result.tally.attempts - len(outcomes) <= unexplained, (calls, outcomes)
        never_arrived += result.tally.attempts - len(outcomes)
    failures = Counter(result.error.code for result in results.values() if result.error)
    assert failures.keys() <= NAMED_FAILURES
    return failures, never_arrived


def _check_budgets(records, vendors):
    """The model bills every request that it does not refuse, whether or not its answer arrives."""
    billed = Counter()
    for (execution_id, unit), outcomes in vendors.seen.items():
        if unit != "find":
            billed[execution_id] += sum(outcome not in ("429", "5xx") for outcome in outcomes)
    for state in records.states():
        counted = records.ledger(state.id).spent_nanodollars / NANO
        assert round(billed[state.id] * CALL_USD, 9) <= counted <= BUDGET_USD
    assert max(billed.values()) * CALL_USD >= BUDGET_USD - CALL_USD, "No execution came near its budget."
