"""A monitoring program, and what the real ones post."""

from dataclasses import dataclass

import aiohttp

from tests.doubles.server import until
from tests.telegram.bot import OWNER_ID

TOKEN = "a-long-secret-for-alerts"
DEGRADED = {"title": "ZFS pool tank is DEGRADED on depo", "message": "sdb FAULTED", "priority": 3}


@dataclass
class Sender:
    session: aiohttp.ClientSession
    url: str

    async def post(self, body=None, path="/alerts", status=200, **options):
        options.setdefault("headers", {"Authorization": f"Bearer {TOKEN}"})
        if body is not None:
            options["data" if isinstance(body, str | bytes) else "json"] = body
        async with self.session.post(self.url + path, **options) as reply:
            assert reply.status == status, await reply.text()
            return await reply.json()


def firing(name="HighLoad", status="firing", **labels):
    labels = {"alertname": name, "instance": "depo:9100", **labels}
    alert = {"status": status, "labels": labels, "annotations": {"summary": "The load is 14."}}
    return {"status": status, "alerts": [alert | {"fingerprint": str(sorted(labels.items()))}]}


def kuma(status):
    monitor = {
        "id": 3,
        "name": "Wiki",
        "url": "http://me:hunter2@wiki.lan",
        "basic_auth_pass": "hunter2",
    }
    return {
        "heartbeat": {"status": status},
        "monitor": monitor,
        "msg": "[Wiki] connect ECONNREFUSED",
    }


async def shown(telegram, part, chat=OWNER_ID):
    """All the chat's texts, once one has that part."""
    await until(lambda: any(part in each for each in telegram.texts(chat)))
    return telegram.texts(chat)
