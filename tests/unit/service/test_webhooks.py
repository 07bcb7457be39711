"""A day of retries, on a clock that the test moves."""

import time
from types import SimpleNamespace

from vouchflow.execution.webhooks import Webhook
from vouchflow.local.deployment import local_caller
from vouchflow.service import webhooks as sending
from vouchflow.service.paging import PageRequest

DAY = 24 * 3600


async def test_a_webhook_is_retried_for_a_day_and_then_audited_as_abandoned(service, webhooks, monkeypatch):
    inbox, agenda = webhooks.inbox(*[500] * 40), service.store.unsent_webhooks
    now = round(time.time())
    monkeypatch.setattr(sending, "time", SimpleNamespace(time=lambda: now))
    webhook = Webhook(
        url=inbox.url, owner="ada", execution_id="exe_1", request_id="req_1", payload="{}", created_at=now
    )
    await service.store.table.write([agenda.add("msg_1", now, webhook.encode())])

    await service.sweep.do("webhooks")
    for pause in [5, 30, 120, 600, 1800, *[3600] * 24]:
        assert not await agenda.has_due(now + pause - 1)
        now += pause
        await service.sweep.do("webhooks")

    assert len(inbox.requests) == 30
    assert not await agenda.has_due(now + DAY)
    [event] = (await service.audit.list(local_caller(), PageRequest())).items
    assert (event.action, event.details) == ("webhook.abandon", {"tries": 30, "cause": "status 500"})


async def test_a_damaged_webhook_does_not_cut_off_those_sent_with_it(service, webhooks):
    inbox, agenda = webhooks.inbox(), service.store.unsent_webhooks
    sound = Webhook(
        url=inbox.url,
        owner="ada",
        execution_id="exe_1",
        request_id="req_1",
        payload="{}",
        created_at=time.time(),
    )
    await service.store.table.write(
        [agenda.add("msg_1", body=b"?"), agenda.add("msg_2", body=sound.encode())]
    )

    await service.sweep.do("webhooks")

    assert len(inbox.requests) == 1
