import json

import pytest

from bot.app import open_app
from router_core.memory.extraction.extractor import UNREADABLE
from router_core.memory.extraction.request import read_extraction
from router_core.memory.extraction.statements import statements
from router_core.settings import load_settings
from router_core.types import OWNER, NewFact, Source
from tests.helpers import extraction_reply, turn_of


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("My sister Ada is coeliac. Is soy sauce safe?", ["My sister Ada is coeliac"]),
        ("как пробросить порт, роутер у меня keenetic", ["роутер у меня keenetic"]),
        ("depo now has an RTX 3060", ["depo now has an RTX 3060"]),
        ("Mina, my eldest, has a nut allergy", ["Mina, my eldest, has a nut allergy"]),
        ("My son is in a terrible sulk. Any ideas?", []),
        ("У меня руки в краске. Чем отмыть?", []),
        ("Where is my NAS?", []),
        ("Mar 03 04:12:55 vega sshd[7]: my host is vega", []),
        ("```\nmy server is vega\n```", []),
        ("If we had a dog, we live in a flat", []),
        ("Я бы хотел жить у моря", []),
        ("I'm so tired today", []),
        ("Переведи: я живу в Твери", []),
        ('She wrote "I have two sons and a boat"', []),
        ("my wifi password is plum-otter", []),
        ("У меня пин 4471", []),
        ("my key is sk-a1b2c3d4e5f6g7h8i9j0k1", []),
        ("Paris is the capital of France", []),
    ],
)
def test_only_a_persons_own_statements_reach_the_model(message, expected):
    assert statements(message) == expected


@pytest.mark.parametrize(
    ("quote", "fact", "expected"),
    [
        ("i don't drink coffee", "I don't drink coffee.", ["I don't drink coffee"]),
        ("drink coffee", "I drink coffee", ["i don't drink coffee"]),
        ("i don't drink coffee", "I prefer tea", ["i don't drink coffee"]),
        ("I own a boat", "I own a boat", []),
        ("", "I own a boat", []),
    ],
    ids=["faithful", "negation lost", "invented", "quote not in the message", "no quote"],
)
def test_a_fact_needs_its_quotation(quote, fact, expected):
    facts = read_extraction(extraction_reply(fact, quote), ["i don't drink coffee"], OWNER)
    assert [each.text for each in facts] == expected


async def test_the_model_sees_neither_its_own_words_nor_recalled_facts(models, configure):
    configure(auto_memory="auto")
    models.script("Your bees live in Kent.", extraction_reply("I have three hives"))
    async with open_app(load_settings()) as app:
        await app.memory.remember(NewFact("My bees swarm in May", OWNER))
        turn = await turn_of(app, "I have three hives. When do my bees swarm?")
        await app.background_work.finish()
        await app.background_work.finish()
        fact, _ = await app.store.facts.newest(scopes=[OWNER])

    assert turn.memory_used and models.requests[1]["messages"][-1]["content"] == fact.text
    assert "Kent" not in models.prompt() and "swarm" not in models.prompt()
    assert (fact.origin.source, fact.origin.quote) == (Source.EXTRACTED, "I have three hives")
    assert 0.8 <= fact.origin.confidence < 1


@pytest.mark.parametrize("reply", ["Sure! Here you go", json.dumps({"facts": "none"})])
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
