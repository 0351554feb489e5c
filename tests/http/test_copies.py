"""A client keeps its own copy of a conversation. What was forgotten or erased stays out of it."""

import asyncio
import re
import threading

import openai
import pytest

from router_core.store import client_copies
from router_core.types import OWNER, Author, ImportedMessage, utc_now
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.helpers import stored_bytes
from tests.http.client import running_api

SECRET, NOTED = "My cat is Bartholomew", "A fine name."
HELLO, ITALY = "Good morning to you", "The capital of Italy?"
COPIES = {
    "whole": lambda said: said,
    "start edited": lambda said: ["Hi there", *said[1:]],
    "trimmed": lambda said: said[2:],
    "only that": lambda said: said[2:4],
    "branched": lambda said: said[:4],
    "joined to another": lambda said: ["Hi there", "Hello!", *said],
}
copies = pytest.mark.parametrize("copy", COPIES.values(), ids=list(COPIES))


@pytest.fixture(autouse=True)
def agreeable(models):
    models.otherwise = lambda _: "I see."


async def confide(api, models):
    models.script("Good morning.", NOTED, "Rome.")
    return await api.talk(HELLO, SECRET, ITALY)


async def forget(api, *, erasing=False):
    await api.post("/memory", {"fact": SECRET})
    await api.send("DELETE", "/memory/1")
    if erasing:
        await api.chat("/erase 1 yes")


async def erase_elsewhere(api):
    await api.chat((await api.chat("/erase_me"))["buttons"][0]["message"])


def is_gone(api, models):
    return "Bartholomew" not in models.prompt() and b"artholomew" not in stored_bytes(api.app)


async def count(api, text):
    return len(await api.app.store.db.rows("SELECT 1 FROM messages WHERE text = ?", (text,)))


@copies
async def test_nothing_returns_after_erase_me_from_another_front_end(api, models, copy):
    said = await confide(api, models)
    await erase_elsewhere(api)

    await api.talk("What is new?", "And now?", after=copy(said))

    assert is_gone(api, models) and "Italy" not in models.prompt()
    assert "What is new?" in models.prompt() and await count(api, "What is new?") == 1


@copies
async def test_a_forgotten_fact_does_not_return(api, models, copy):
    said = await confide(api, models)
    await forget(api)

    turn = (await api.complete(*copy(said), "What is new?")).strelka

    assert "Bartholomew" not in models.prompt() and await count(api, SECRET) == 1
    assert any("left out" in note for note in turn["notes"])


@copies
async def test_an_erased_message_does_not_return_and_the_rest_stays(api, models, copy):
    said = await confide(api, models)
    await forget(api, erasing=True)

    await api.said(*copy(said), "What is new?")

    assert is_gone(api, models)
    assert ("Italy" in models.prompt()) == (ITALY in copy(said))


@pytest.mark.parametrize("erasing", [False, True])
async def test_the_conversation_keeps_its_session(api, models, erasing):
    said = await confide(api, models)
    await forget(api, erasing=erasing)
    await api.talk("What is new?", "And now?", after=said)
    assert await count(api, ITALY) == 1


async def test_erasing_with_ones_things_in_groups_cuts_the_history_too(api, models):
    models.otherwise = lambda _: "I see."
    await api.said("Once I was in Lisbon", "Nice.", "/erase_me 1234 all", "Erased.", "What is new?")
    assert "Lisbon" not in models.prompt()


async def test_a_guests_erasure_is_their_own(api, models):
    anna, boris = api.as_guest("anna"), api.as_guest("boris")
    said = await confide(anna, models)
    unseen = ["Once I was in Lisbon", "A fine city."]

    await anna.said(*unseen, *await anna.erase_me(*said), "What is new?")
    assert is_gone(api, models) and "Lisbon" not in models.prompt()

    await boris.said(*said, "What is new?")
    assert "Bartholomew" in models.prompt()


async def test_half_an_exchange_is_enough(api, models):
    question = "You should know that my cat is called Bartholomew"
    models.script(answer := "Bartholomew is a fine name for any cat at all.")
    await api.talk(question)
    await erase_elsewhere(api)

    for copy in ([question, "Edited."], ["Edited", answer], ["", answer], [question, ""]):
        await api.said(*copy, "What is new?")
        assert is_gone(api, models)


async def test_a_question_that_got_no_answer_does_not_return(api, models):
    models.otherwise = lambda _: Answer("", end="error")
    with pytest.raises(openai.APIError):
        await api.said(SECRET, model="smart")
    models.otherwise = lambda _: "I see."
    await erase_elsewhere(api)

    await api.talk("What is new?", "And now?", after=[SECRET, ""])

    assert is_gone(api, models) and "What is new?" in models.prompt()


async def test_a_question_whose_turn_was_erased_does_not_return(api, models):
    models.script(answer := Answer(NOTED, end="hang"))
    running = asyncio.create_task(api.said(SECRET))
    await until(lambda: models.requests)
    await erase_elsewhere(api)
    answer.release.set()
    await asyncio.wait([running])
    assert isinstance(running.exception(), openai.APIError)

    await api.said(SECRET, "", "What is new?")

    assert is_gone(api, models)


async def test_what_a_command_took_never_becomes_history(api, models):
    said = await api.talk(f"Remember that {SECRET}", "/settings instructions", "Ask Bartholomew")
    await erase_elsewhere(api)
    await api.said(*said, "What is new?", system="Be brief.")
    assert is_gone(api, models)


async def test_other_history_is_taken_and_the_same_may_be_said_again(api, models):
    await confide(api, models)
    await erase_elsewhere(api)

    await api.said("Tell me about otters", NOTED, ITALY, "It is Rome.", "What is new?")
    assert "otters" in models.prompt() and "It is Rome." in models.prompt()

    models.script(NOTED)
    said = await api.talk(again := "My dog is Constantine", "What is new?")
    await api.said("Hi there", "Hello!", *said, "And now?")
    assert again in models.prompt()
    await api.said(SECRET, NOTED, *said, "And now?")
    assert is_gone(api, models)


@pytest.mark.parametrize("way", ["erase_me", "erase", "command"])
async def test_what_is_left_cannot_tell_one_secret_from_another(models, configure, tmp_path, way):
    async def traces(pin):
        configure(data_dir=tmp_path / pin)
        async with running_api(configure) as api:
            fact = f"The safe opens with {pin}"
            said = await api.talk(f"/remember {fact}" if way == "command" else fact, ITALY)
            if way == "erase_me":
                await erase_elsewhere(api)
            else:
                await api.post("/memory", {"fact": fact})
                await api.chat("/forget 1")
                await api.chat("/erase 1 yes")
            await api.said(*said, "What is new?")
            assert not re.search(pin.encode(), stored_bytes(api.app))
            rows = await api.app.store.db.rows_of_each(
                ("SELECT import_key FROM messages", ()),
                ("SELECT * FROM erased_imports", ()),
                ("SELECT * FROM copies", ()),
            )
            return [list(map(tuple, each)) for each in rows]

    assert await traces("735112") == await traces("190284")


async def test_a_conversation_from_before_the_upgrade_is_covered(models, configure):
    async with running_api(configure) as api:
        said = await confide(api, models)
        await api.app.store.db.write("DELETE FROM copies")
    async with running_api(configure) as api:
        await erase_elsewhere(api)
        await api.said(*said[2:], "What is new?")
        assert is_gone(api, models)


async def test_ones_own_file_can_be_imported_again(api, models):
    file = [ImportedMessage("pets", None, Author.PERSON, "", SECRET, None)]
    await confide(api, models)
    assert await api.app.store.archive.add_imported(file, OWNER, utc_now()) == 1
    await erase_elsewhere(api)
    assert await api.app.store.archive.add_imported(file, OWNER, utc_now()) == 1


async def test_a_copy_is_digested_off_the_event_loop(api, monkeypatch):
    def shape(*arguments):
        threads.add(threading.current_thread())
        return real(*arguments)

    threads, real = set(), client_copies._shape
    monkeypatch.setattr(client_copies, "_shape", shape)
    await api.said(HELLO, "Good morning.", ITALY)
    await api.said("/help")
    assert threads and threading.main_thread() not in threads
