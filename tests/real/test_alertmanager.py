"""Debian's Alertmanager fires and resolves, through to the double of Telegram."""

import asyncio
import json
import shutil
import subprocess
from datetime import timedelta

import httpx
import pytest
from yarl import URL

from bot.http.server import serving_alerts
from bot.setup.process import free_url
from router_core.types import utc_now
from tests.doubles.server import until
from tests.telegram.bot import OWNER_ID, running_bot

PROGRAM = shutil.which("prometheus-alertmanager")
pytestmark = [pytest.mark.real, pytest.mark.skipif(not PROGRAM, reason="no Alertmanager")]


async def test_it_fires_and_resolves(telegram, models, configure, tmp_path):
    ours, theirs = URL(free_url()), URL(free_url())
    configure(admin_ids=OWNER_ID, alert_token="secret", alert_port=ours.port, alert_host=ours.host)
    hook = {"url": f"{ours}/alerts", "http_config": {"authorization": {"credentials": "secret"}}}
    route = {"receiver": "strelka", "group_wait": "0s", "group_interval": "1s"}
    config = {"route": route, "receivers": [{"name": "strelka", "webhook_configs": [hook]}]}
    (tmp_path / "config.yml").write_text(json.dumps(config))
    options = [f"--config.file={tmp_path}/config.yml", f"--storage.path={tmp_path}"]
    options += [f"--web.listen-address={theirs.host}:{theirs.port}", "--cluster.listen-address="]
    alert = {
        "labels": {"alertname": "DiskFull", "instance": "depo"},
        "annotations": {"summary": "97%"},
    }
    transport = httpx.AsyncHTTPTransport(retries=8)
    async with (
        running_bot(telegram) as bot,
        serving_alerts(bot),
        httpx.AsyncClient(transport=transport, trust_env=False) as client,
    ):
        process = subprocess.Popen([PROGRAM, *options], stderr=subprocess.DEVNULL)
        try:
            (await client.post(f"{theirs}/api/v2/alerts", json=[alert])).raise_for_status()
            assert await until(lambda: telegram.texts(OWNER_ID)) == [
                "🔔 DiskFull · depo\n97%\ninstance=depo"
            ]
            alert["endsAt"] = (utc_now() + timedelta(milliseconds=100)).isoformat()
            (await client.post(f"{theirs}/api/v2/alerts", json=[alert])).raise_for_status()
            await until(lambda: "Resolved at" in telegram.texts(OWNER_ID)[0])
        finally:
            process.kill()
            await asyncio.to_thread(process.wait)
    assert len(telegram.texts(OWNER_ID)) == 1
