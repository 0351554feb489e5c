"""Posts alerts to a real bot process, has its tasks fall due, and kills it at random moments."""

import asyncio
import random
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, field

import aiohttp
from yarl import URL

from bot.setup.process import free_url
from tests.doubles.ollama import FakeOllama
from tests.doubles.server import until
from tests.doubles.telegram import FakeTelegram
from tests.faults.processes import FRIENDS, OWNER, PATIENCE_SECONDS, Home

_ALERTS_A_RUN = 6
_UNSENT = (
    "SELECT 1 FROM alerts WHERE revision != shown_revision"
    " UNION SELECT 1 FROM reminders WHERE send_at NOT NULL"
)


@dataclass
class Outcome:
    alerts: list = field(default_factory=list)
    """Those that were acknowledged."""
    tasks: list = field(default_factory=list)
    lost: list = field(default_factory=list)
    repeats: int = 0


async def killed_while_working(folder, seed, kills):
    chance, url, outcome = random.Random(seed), URL(free_url()), Outcome()
    settings = {"TOKEN": "secret", "PORT": str(url.port), "HOST": url.host}
    variables = {f"STRELKA_ALERT_{name}": value for name, value in settings.items()}
    async with (
        FakeOllama() as models,
        FakeTelegram() as telegram,
        Home(folder, telegram, models) as home,
        aiohttp.ClientSession(headers={"X-Gotify-Key": "secret"}) as session,
    ):
        models.otherwise = lambda _: "Here it is."

        async def post(title):
            with suppress(aiohttp.ClientError):
                async with session.post(url / "alerts", data=title) as reply:
                    outcome.alerts += [title] if reply.ok else []
                    return reply.ok
            return False

        for run in range(kills + 1):
            bot = await home.start(**variables, STRELKA_PAUSE_SECONDS="0")
            while not await post(f"alert{run}x0x"):
                await asyncio.sleep(0.02)
            if run < kills:
                posts = (post(f"alert{run}x{n}x") for n in range(1, _ALERTS_A_RUN))
                posting = asyncio.gather(*posts)
                await asyncio.sleep(chance.random() ** 2 * 0.15)
                bot.kill()
                await asyncio.gather(bot.ended(), posting)
                outcome.tasks.append(_add_task(home, f"task{run}x", chance.choice(FRIENDS)))
        await until(lambda: not home.rows(_UNSENT), PATIENCE_SECONDS)
        _judge(outcome, home, telegram)
    return outcome


def _add_task(home, text, user):
    """One that fell due while the bot was down."""
    with closing(sqlite3.connect(home.folder / "data" / "strelka.db")) as db, db:
        db.execute(
            "INSERT INTO reminders (scope, person, session_key, speaker, language, zone, text, due,"
            " send_at, kind) VALUES (?1, ?1, ?2, '', 'en', 'UTC', ?3, ?4, ?4, 'task')",
            (f"user:{user}", f"telegram:{user}", text, "2020-01-01T00:00:00.000000+00:00"),
        )
    return text


def _judge(outcome, home, telegram):
    """An alert of a storm counts if the summary's message has the number of them all."""
    texts = [text for chat in (OWNER, *FRIENDS) for text in telegram.texts(chat)]
    by_id = {each["message_id"]: each["text"] for each in telegram.chats[OWNER]}
    rows = home.rows(
        "SELECT alert.title, summary.message_id, count(*) OVER (PARTITION BY summary.id)"
        " FROM alerts alert JOIN alerts summary ON summary.id = alert.summary_id"
    )
    counted = {title for title, number, size in rows if f"at once: {size}\n" in by_id[number]}
    for name in (*outcome.alerts, *outcome.tasks):
        times = sum(name in text.partition("\n")[0] for text in texts) + (name in counted)
        outcome.lost += [] if times else [name]
        outcome.repeats += max(0, times - 1)
