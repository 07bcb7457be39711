"""One user's visit, which calls every method of every port. The user repeats whatever fails."""

import asyncio
import json
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime

from tests.soak.records import Records, assert_intact
from tests.support.definitions import approval, ask, ask_each, flow, must_contain, text_of
from tests.support.provider import CALL_TOKENS, CALL_USD
from vouchflow.base.errors import ConflictError, NotFoundError, UnavailableError
from vouchflow.local.deployment import local_caller, open_local
from vouchflow.local.home import Home
from vouchflow.sdk import Price, Provider, Usage, define_provider
from vouchflow.service.paging import PageRequest
from vouchflow.service.schedules import ScheduleRequest
from vouchflow.storage.rollups import NANO

RECEIVER = "http://127.0.0.1:9"
SETTINGS = {"MAX_CONCURRENT_EXECUTIONS": "1", "WEBHOOK_TRUSTED_ORIGINS": RECEIVER}

_PATIENCE_SECONDS = 200
_TICK = datetime(2027, 1, 1, tzinfo=UTC)
_LONG = "and so on " * 7000


def _when(**bound):
    return [{"type": "number_range", "path": "input.n", **bound}]


# Each prompt starts with the name of its unit. The first answer to `draft` fails its check.
MAIN = flow(
    ask("draft", verification=must_contain("mended", repair=1)),
    ask("short", after=["draft"], when=_when(max=4)),
    ask("long", f"long {text_of('draft')} {_LONG}", after=["draft"], when=_when(min=5)),
    ask_each("each", "each.00{{index}} {{item}}", after=["short", "long"], itemParallelism=2),
    approval(after=["each"], input={"data": "{{steps.each.output.items[*].text}}"}),
    ask("send", f"send {text_of('long')}", after=["approve"]),
    name="main",
    budgetUsd=0.2,
    output={"sent": text_of("send"), "each": "{{steps.each.output.items[*].text}}"},
)
SCHEDULED = flow(ask("scheduled"), name="scheduled")
CANCELLED = flow(ask("endless"), name="cancelled", budgetUsd=0.2)


class Journey:
    """It outlives the process that it talks to, as a user and a vendor do."""

    def __init__(self, simulation, home):
        self._simulation = simulation
        self.home = home
        self.requests = Counter()
        self.lost_in_a_crash = Counter()
        self.called_though_stored = []
        self.webhooks = []
        self.saw = {}

    async def process(self):
        finished = {unit for _, unit in self._stored()}
        self.lost_in_a_crash = Counter(
            {unit: 1 for unit in self.requests if unit not in finished or unit == "endless"}
        )
        while True:
            with suppress(UnavailableError):
                async with open_local(
                    Home(self.home), environment=SETTINGS, providers=[self._model()]
                ) as service:
                    return await asyncio.wait_for(self._visit(service, local_caller()), _PATIENCE_SECONDS)

    def receive_webhook(self, headers, body):
        self._simulation.stop_if_dead()
        self.webhooks.append((headers["webhook-id"], json.loads(body)["type"]))

    async def _visit(self, service, user):
        workflows, executions, schedules = service.workflows, service.executions, service.schedules

        async def save(definition):
            found = await workflows.list(user, PageRequest(), definition["name"])
            return (found.items[0] if found.items else await workflows.create(user, definition)).id

        async def start(name, values=None, **options):
            return await executions.start(user, self.saw[name], values or {}, idempotency_key=name, **options)

        async def add_schedule():
            found = await schedules.list(user, PageRequest())
            request = ScheduleRequest(cron="0 0 1 1 *")
            return (
                found.items[0]
                if found.items
                else await schedules.create(user, self.saw["scheduled"], request)
            ).id

        async def reach(execution_id, *statuses):
            while (found := await executions.get(user, execution_id, wait=25)).status not in statuses:
                assert found.status in ("queued", "running"), found.error
            return found

        async def ticked():
            return (await schedules.get(user, schedule)).recent_ticks[0].execution_id

        for definition in (MAIN, SCHEDULED, CANCELLED):
            await self._once(definition["name"], lambda definition=definition: save(definition))
        schedule = await self._once("schedule", add_schedule)
        values = {"n": 7, "items": ["oak", "elm", "ash"]}
        main = await self._once("start", lambda: start("main", values, webhook_url=RECEIVER))
        # With one slot, this one queues until the first waits for a person.
        await self._once("tick", lambda: schedules.tick(schedule, _TICK))
        queued = await self._once("ticked", ticked)
        await self._once("waiting", lambda: reach(main, "waiting"))
        await self._once("approve", lambda: executions.decide(user, main, "approve", True), ConflictError)
        await self._once("result", lambda: reach(main, "succeeded"))
        await self._once("queued", lambda: reach(queued, "succeeded"))

        doomed = await self._once("start another", lambda: start("cancelled"))
        await _until(lambda: self.requests["endless"], "the call to cancel")
        await self._once("let the sweep pass", lambda: asyncio.sleep(1))
        await self._once("cancel", lambda: executions.cancel(user, doomed), ConflictError)
        await self._once("timer", lambda: _until(lambda: schedule in self._timers(), "the schedule's timer"))
        for stray in self._timers() - {schedule}:
            # A timer that outlived its schedule goes when it first fires.
            await self._once(stray, lambda stray=stray: schedules.tick(stray, _TICK))
        await self._once("delete", lambda: workflows.delete(user, self.saw["scheduled"]), NotFoundError)
        await self._once("metrics", lambda: service.metrics.read(user))
        await self._once("limit", lambda: service.access.limit(user, "execution"))
        await _until(lambda: not Records.of_home(self.home).agenda(), "the agenda to empty")

    async def _once(self, name, action, if_repeated=()):
        """`if_repeated` is the error which tells that an earlier try went through after all."""
        is_repeat = name in self.saw
        self.saw.setdefault(name, _UNANSWERED)
        while self.saw[name] is _UNANSWERED:
            try:
                self.saw[name] = await action()
            except UnavailableError:
                is_repeat = True
                await asyncio.sleep(0.1)
            except if_repeated:
                assert is_repeat, f"{name} was refused."
                self.saw[name] = None
        return self.saw[name]

    def _timers(self):
        return {row.key.sort for row in Records.of_home(self.home).under("timers")}

    def _stored(self):
        return Records.of_home(self.home).finished_results() if self.requests else {}

    def _model(self):
        journey = self

        class Model(Provider):
            async def generate(self, request, call):
                journey._simulation.stop_if_dead()
                unit = request.prompt.split()[0]
                if any(stored == unit for _, stored in journey._stored()):
                    journey.called_though_stored.append(unit)
                journey.requests[unit] += 1
                # Elements overlap, and end at different moments.
                await asyncio.sleep({"endless": 200, "each.001": 0.015}.get(unit, 0.01))
                call.report(Usage(output_tokens=CALL_TOKENS))
                is_repair = unit == "draft" and request.prompt != unit
                return {"text": "mended" if is_repair else f"re: {request.prompt}", "stopReason": "end"}

        price = Price(output_usd_per_mtok=CALL_USD / CALL_TOKENS * 1e6)
        return define_provider(name="model", capabilities=["llm.generate"], create=Model, price=price)

    def assert_as_good_as(self, clean):
        records = Records.of_home(self.home)
        records.assert_at_rest(has_crashed=bool(self.lost_in_a_crash))
        assert_intact(self.home)
        assert self._outcome() == clean._outcome()
        assert sorted(state.status for state in records.states()) == ["cancelled", "succeeded"]
        assert [row.key for row in records.under("timers") + records.under("schedule")] == []
        assert Counter(_audited(records)) == Counter(_audited(Records.of_home(clean.home)))
        assert sorted(event for _, event in set(self.webhooks)) == [
            "approval.requested",
            "execution.succeeded",
        ]

        assert self.called_though_stored == []
        assert self.requests - clean.requests <= self.lost_in_a_crash, "A call was paid for twice."
        billed = self.requests.total() - self.requests["scheduled"] - self.requests["endless"]
        counted = records.ledger(self.saw["start"]).spent_nanodollars / NANO
        assert counted >= round(billed * CALL_USD, 9), "The budget has lost sight of a call."

    def _outcome(self):
        result = self.saw["result"]
        return result.output, [(step.id, step.status, step.repairs) for step in result.steps]


_UNANSWERED = object()


def _audited(records):
    """A schedule whose timer could not be set is taken back, and created again."""
    actions = (json.loads(row.body)["action"] for row in records.under("audit"))
    return (action for action in actions if not action.startswith("schedule."))


async def _until(condition, what):
    pause, until = 0.005, time.monotonic() + _PATIENCE_SECONDS / 2
    while not condition():
        assert time.monotonic() < until, f"Gave up waiting for {what}."
        await asyncio.sleep(pause)
        pause = min(2 * pause, 5)
