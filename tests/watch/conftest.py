import aiohttp
import pytest
from yarl import URL

from bot.http.server import serving_alerts
from bot.jobs import alert_delivery
from bot.jobs.watches import keep_watch
from bot.setup.process import free_url
from router_core.waiting import in_background
from tests.telegram.bot import GROUP_ID
from tests.telegram.conftest import bot, people  # noqa: F401
from tests.watch.sender import TOKEN, Sender

TOOLS = """
[tools]
in_groups = true
[tools.commands.zpool_status]
description = "Shows the health of ZFS pools"
run = ["echo", "ONLINE"]
read_only = true
[tools.commands.zpool_clear]
description = "Clears the errors of ZFS pools"
run = ["true"]
"""


@pytest.fixture
def tools(tmp_path, models):
    (tmp_path / "strelka.toml").write_text(TOOLS)
    models.tool_callers = set(models.models)


@pytest.fixture(autouse=True)
def alert_url(configure, monkeypatch):
    url = free_url()
    configure(alert_token=TOKEN, alert_port=URL(url).port, alert_host="127.0.0.1", pause_seconds=0)
    monkeypatch.setattr(alert_delivery, "EDIT_SECONDS", 0.02)
    return url


@pytest.fixture
def to_the_group(configure):
    configure(alert_chat=f"{GROUP_ID}:7")


@pytest.fixture
async def sender(bot, alert_url):  # noqa: F811
    async with serving_alerts(bot), aiohttp.ClientSession() as session:
        yield Sender(session, alert_url)


@pytest.fixture
async def watching(bot, monkeypatch):  # noqa: F811
    """With each second of an interval cut to a few milliseconds."""
    monkeypatch.setattr("bot.jobs.watches.SECOND", 0.0004)
    async with in_background(keep_watch(bot)):
        yield
