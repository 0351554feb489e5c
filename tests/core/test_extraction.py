import asyncio
import json

import pytest

from bot.app import open_app
from router_core.engine import background
from router_core.memory.extraction.extractor import UNREADABLE
from router_core.memory.extraction.gate import candidates
from router_core.memory.extraction.request import stated_in
from router_core.settings import load_settings
from router_core.types import OWNER, Source
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.helpers import EVERYDAY, GUEST, extraction_reply, turn_of


@pytest.mark.parametrize(
    "message",
    [
        "depo now has an RTX 3060",
        "no, we moved to Kazan",
        "i love the rain.",
        "Я работаю медсестрой",
        "I'm on holiday until Friday",
    ],
)
def test_what_may_be_about_the_writer_reaches_the_model(message):
    assert candidates(message) == [message]


@pytest.mark.parametrize(
    "message",
    [
        EVERYDAY,
        "thanks, that helped",
        "Mar 03 04:12:55 vega sshd[7]: my host is vega",
        "```\nmy server is vega\n```",
        "> I have two sons and a boat",
        "my wifi password is plum-otter",
        "У меня пин 4471",
        "my key is sk-a1b2c3d4e5f6g7h8i9j0k1",
    ],
)
def test_chat_quotations_and_secrets_do_not(message):
    assert candidates(message) == []


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("as a vegetarian, what can I cook tonight?", "as a vegetarian"),
        ("как пробросить порт, роутер у меня keenetic", "роутер у меня keenetic"),
        ("can you suggest a cake, I'm allergic to eggs?", "I'm allergic to eggs"),
    ],
)
def test_a_fact_inside_a_question_reaches_it_without_the_question(message, expected):
    assert candidates(message) == [expected]


def test_a_text_to_work_on_is_never_shown_without_its_request():
    found = candidates("Translate this:\nI live in Tver. My son is six.")
    assert all(each.startswith("Translate this:") for each in found)
    assert not any("boat" in each for each in candidates('She wrote "I have two sons and a boat"'))


@pytest.mark.parametrize(
    ("sentence", "quote", "note", "expected"),
    [
        ("i don't smoke", "i don't smoke", "I don't smoke.", "I don't smoke"),
        ("i don't drink coffee", "drink coffee", "I drink coffee", "i don't drink coffee"),
        ("i don't drink coffee", "i don't drink coffee", "I prefer tea", "i don't drink coffee"),
        ("as a vegan, what can I eat?", "as a vegan", "I am a vegan", "I am a vegan"),
        ("my sister is vegan", "is vegan", "I am vegan", "my sister is vegan"),
        ("I was a vegan", "I was a vegan", "I am a vegan", "I was a vegan"),
        ("tea without milk", "tea without milk", "Tea with milk", "tea without milk"),
        ("нет, я не курю", "я не курю", "Я не курю", "Я не курю"),
        ("i don't drink coffee", "I own a boat", "I own a boat", None),
        ("i don't drink coffee", "", "I own a boat", None),
    ],
)
def test_a_fact_needs_its_quotation_and_keeps_its_meaning(sentence, quote, note, expected):
    found = stated_in(json.loads(extraction_reply((note, quote))), [sentence])
    assert [each.text for each in found.values()] == ([expected] if expected else [])


async def test_one_persons_messages_share_a_call_and_anothers_do_not(models, configure):
    configure(auto_memory="auto")
    models.script("Your bees live in Kent.", "Nice.", "Nice.")
    models.script(extraction_reply("I have three hives", "My son is six"), extraction_reply(None))
    async with open_app(load_settings()) as app:
        await turn_of(app, "I have three hives. When do bees swarm?")
        await turn_of(app, "I work as a nurse", GUEST)
        await turn_of(app, "My son is six")
        await app.background_work.finish()
        son, hives = await app.store.facts.newest(scopes=[OWNER])

    asked = [
        request["messages"][-1]["content"] for request in models.requests if "format" in request
    ]
    assert asked == ["1. I have three hives.\n2. My son is six", "1. I work as a nurse"]
    assert (hives.origin.source, hives.origin.quote) == (Source.EXTRACTED, "I have three hives.")
    assert 0.6 <= hives.origin.confidence < 1 and son.about.is_personal


async def test_a_chat_that_never_pauses_still_gets_its_suggestion(app, models, monkeypatch):
    monkeypatch.setattr(background, "_STILL_IN_MIND_PAUSES", 0.001)
    working = asyncio.create_task(app.background_work.run())
    try:
        for count, text in enumerate(("I have three hives", "My son is six"), 1):
            models.script("Nice.", extraction_reply(text))
            await turn_of(app, text)
            async with asyncio.timeout(app.settings.pause_seconds / 2):
                while len(await app.store.proposals.waiting(scopes=[OWNER])) < count:
                    await asyncio.sleep(0.01)
    finally:
        working.cancel()
        await asyncio.wait([working])


@pytest.mark.parametrize("reply", ["Sure! Here you go", json.dumps({"1": "none"})])
async def test_a_reply_that_does_not_parse_is_counted(app, models, reply):
    models.script("Nice.", reply)
    await turn_of(app, "I have three hives")
    await app.background_work.finish()
    assert await app.store.state.get(UNREADABLE) == 1
    assert await app.store.proposals.waiting(scopes=[OWNER]) == []


@pytest.mark.parametrize(("mode", "forwarded"), [("off", False), ("auto", True)])
async def test_nothing_is_extracted_when_off_or_from_a_forward(models, configure, mode, forwarded):
    configure(auto_memory=mode)
    models.script("Nice.")
    async with open_app(load_settings()) as app:
        await turn_of(app, "I have three hives", forwarded=forwarded)
        await app.background_work.finish()
    assert len(models.requests) == 1


async def test_a_message_that_interrupts_extraction_joins_its_call(app, models):
    models.script("Nice.", Answer(end="hang"), "Nice.")
    models.script(extraction_reply("I have three hives", "My son is six"))
    await turn_of(app, "I have three hives")
    working = asyncio.create_task(app.background_work.finish())
    await until(lambda: len(models.requests) == 2)
    await turn_of(app, "My son is six")
    await working
    assert len(await app.store.proposals.waiting(scopes=[OWNER])) == 2
