from dataclasses import replace
from datetime import timedelta

import pytest

from router_core.memory.summaries.text import SummarySource, finished_summary
from router_core.prompt.tokens import TokenScale
from router_core.types import FAST, OWNER, Author, Exchange, ImportedMessage, Summary, utc_now
from tests.helpers import EVERYDAY, HOME, events_of, turn_of

REPAIR = (
    "my zfs pool tank is degraded, sdb shows checksum errors",
    "Start with a scrub, and see whether the count grows.",
    "still the same",
    "Look at the drive's own report with `smartctl -a /dev/sdb`.",
    "that looks clean",
    "Then it is the cable. Reseat it, and run `zpool clear tank`.",
    "that did it, thanks",
    "Glad to hear it.",
    "what is a good recipe for pancakes with buttermilk?",
    "Whisk flour, eggs and buttermilk.",
)
ERROR = "nginx: [emerg] bind() to 0.0.0.0:443 failed. Address already in use"


async def archive(app, texts, name="old", days_ago=60):
    authors, start = (Author.PERSON, Author.ASSISTANT), utc_now() - timedelta(days=days_ago)
    messages = [
        ImportedMessage(name, None, authors[at % 2], "", text, start + timedelta(minutes=at))
        for at, text in enumerate(texts)
    ]
    await app.store.archive.add_imported(messages, OWNER, utc_now())


async def test_how_it_was_fixed_gets_the_fix_however_often_it_is_asked(app, models):
    await archive(app, REPAIR)
    for session in ("first", "second"):
        models.script("Like so.")
        await turn_of(app, "how did we fix zfs?", replace(HOME, session_id=session))
        assert "zpool clear tank" in models.prompt() and "that did it" in models.prompt()
        assert "buttermilk" not in models.prompt()


async def test_the_last_word_on_a_subject_comes_from_its_latest_discussion(app, models):
    await archive(app, ("which tiles for the bathroom?", "Grey or green.", "grey then", "Good."))
    later = ("the bathroom tiles are sold out", "Take terrazzo.", "ok, ordered those", "Good.")
    await archive(app, later, "later", days_ago=20)
    models.script("Terrazzo.")
    await turn_of(app, "what did we decide about the bathroom tiles?")
    assert "terrazzo" in models.prompt()


async def test_a_forgotten_ending_is_not_quoted(app, models):
    await archive(app, REPAIR)
    await app.store.db.write("UPDATE messages SET forgotten_fact = 1 WHERE text LIKE '%clear%'")
    models.script("Like so.")
    await turn_of(app, "how did we fix zfs?")
    assert "checksum" in models.prompt() and "zpool clear" not in models.prompt()


def test_an_error_line_survives_a_summary_and_the_summary_of_summaries():
    log = [f"worker {n} started" for n in range(40)]
    question = "\n".join(["I cannot reach the site", *log, ERROR, *log])
    source = SummarySource.of_turns([Exchange(1, utc_now(), FAST, question, "Stop Apache.")])
    wordy = " ".join(f"The user had trouble with the {word} site." for word in ("web", "new") * 30)
    first = finished_summary(wordy, source, 200, TokenScale())
    source = SummarySource.of_summaries([Summary(1, first), Summary(2, "They spoke of cats.")])
    folded = finished_summary("They spoke of a site and of cats.", source, 200, TokenScale())
    assert source.errors == [ERROR] and ERROR in folded and TokenScale().count(folded) <= 200


@pytest.mark.parametrize("is_retried", [False, True])
async def test_a_question_asked_during_an_outage_comes_with_the_next(app, models, is_retried):
    installed, models.models = models.models, {}
    for text in ("Why do cats purr?", "hello?"):
        assert (await events_of(app, text))[-1].error
    models.models = installed
    models.script("From contentment.", "Paris.")

    await turn_of(app, "hello?" if is_retried else "are you back?", again=is_retried)
    asked = models.requests[-1]["messages"]
    assert "(got no answer): Why do cats purr?" in asked[-1]["content"]
    assert asked[-1]["content"].count("hello?") == 1
    await turn_of(app, EVERYDAY)
    assert models.requests[-1]["messages"][:2] == asked and models.prompt().count("purr") == 1
