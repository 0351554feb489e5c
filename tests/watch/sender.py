"""A monitoring program, and what the real ones post."""

from dataclasses import dataclass

import aiohttp

TOKEN = "a-long-secret-for-alerts"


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
