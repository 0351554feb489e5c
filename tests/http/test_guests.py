"""`STRELKA_GUEST_TOKEN`: one client, many people."""

import json
import logging
import re

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st
from yarl import URL

from bot.app import open_app
from bot.http.openai import commands
from bot.http.routes import ROUTES
from bot.http.server import serving
from bot.setup.process import free_url
from router_core.settings import load_settings
from router_core.types.chats import guest_scope, is_scope
from tests.helpers import EVERYDAY, found_in_history, stored_bytes, strelka
from tests.http.client import GUEST_TOKEN, TOKEN, client_of, running_api

LOCKER, WHICH = "My locker code is 7351", "What is my locker code?"
CLIENT_TASK = "### Task:\nGenerate a title.\n<chat_history>\nUSER: Hello\n</chat_history>"


@pytest.fixture(autouse=True)
def agreeable(models):
    models.otherwise = lambda _: "I see."


async def test_it_opens_v1_and_nothing_else(api):
    headers = {"Authorization": f"Bearer {GUEST_TOKEN}", "X-OpenWebUI-User-Id": "anna"}
    routes = [(each.method, each.path) for each in ROUTES if not each.path.startswith("/v1/")]
    for method, path in [*routes, ("GET", "/openapi.json")]:
        status, token = (401, "ALERT") if path in ("/alerts", "/message") else (403, "HTTP")
        error = await api.send(method, path.replace("{id}", "1"), status=status, headers=headers)
        assert f"STRELKA_{token}_TOKEN" in error["message"]


async def test_a_message_must_name_its_user_but_the_list_of_models_need_not(api, models):
    nobody = api.as_guest()
    assert "auto" in [model.id async for model in nobody.openai.models.list()]
    for options in ({}, {"user": " "}, {"stream": True}, {"extra_body": {"user": ["anna"]}}):
        for text in (EVERYDAY, CLIENT_TASK):
            with pytest.raises(openai.BadRequestError, match="ENABLE_FORWARD_USER_INFO_HEADERS"):
                await nobody.said(text, **options)
    for name in ("a" * 201, "line\nbreak"):
        with pytest.raises(openai.BadRequestError, match="200 printable"):
            await nobody.said(EVERYDAY, user=name)
    assert not models.requests


async def test_each_has_a_memory_of_their_own_and_the_global_facts(api, models):
    await api.post("/memory", {"fact": "My locker code is 1902"})
    await api.post("/memory", {"fact": "The office locker code is 8846", "scope": "global"})
    await api.as_guest("anna").said(f"/remember {LOCKER}")

    await api.as_guest().said(WHICH, user="anna")
    assert "7351" in models.prompt() and "1902" not in models.prompt()
    for name in ("boris", "Anna", "owner", "global", "anna@x", "*"):
        # The header is the client's word, and the body may be the person's.
        await api.as_guest(name).said(WHICH, user="anna")
        assert "7351" not in models.prompt() and "1902" not in models.prompt()
        assert "8846" in models.prompt()
    await api.said(WHICH, user="anna")
    assert "1902" in models.prompt() and "7351" not in models.prompt()

    for number in (1, 2, 3):
        await api.as_guest("boris").said(f"/forget {number}")
    assert len((await api.get("/memory"))["facts"]) == 2
    assert "7351" in await api.as_guest("anna").said("/memory")
    await api.as_guest("anna").said("/forget 3")
    assert "7351" not in await api.as_guest("anna").said("/memory")


async def test_the_same_words_are_each_persons_own_conversation(api, models):
    people = [api, api.as_guest("anna"), api.as_guest("boris")]
    past = ["Tell me about otters", "They swim."]
    first = [(await each.complete(*past, EVERYDAY)).strelka for each in people]
    second = [(await each.complete(*past, EVERYDAY, "I see.", "Hm")).strelka for each in people]

    assert len({turn["session_id"] for turn in first}) == 3
    assert [turn["session_id"] for turn in second] == [turn["session_id"] for turn in first]
    assert [turn["history_messages"] for turn in second] == [4, 4, 4]
    assert await found_in_history(api.app, "otters") == ["Tell me about otters"]


async def test_an_awaited_argument_and_settings_are_ones_own(api, models):
    anna, boris = api.as_guest("anna"), api.as_guest("boris")
    asked = await anna.talk("/settings instructions")
    assert await boris.said(*asked, "Talk like a robot") == "I see."
    await anna.said(*asked, "Talk like a pirate")

    await anna.said(EVERYDAY)
    await boris.said(EVERYDAY)
    assert "pirate" in models.prompt(-2) and "pirate" not in models.prompt(-1)


async def test_nobody_has_an_admins_rights_not_even_the_owner(models, configure, monkeypatch):
    configure(guest_owner="anna")
    asks = []
    async with running_api(configure) as api:
        run_turn = api.app.engine.run_turn
        monkeypatch.setattr(api.app.engine, "run_turn", lambda a: asks.append(a) or run_turn(a))
        for guest in map(api.as_guest, ("anna", "boris")):
            for command in ("/health", "/stats", "/users", "/models", "/tools"):
                assert "admins" in await guest.said(command)
            await guest.said(EVERYDAY)
            await guest.said(EVERYDAY, system="Be brief.")
        await api.said(EVERYDAY)
    assert [ask.is_admin for ask in asks] == [False, False, False, False, True]


async def test_the_owner_learns_their_id_and_names_it(models, configure):
    async with running_api(configure) as api:
        await api.post("/memory", {"fact": LOCKER})
        await api.as_guest("anna@home").said("/remember The cat is called Tom")
        hello = await api.as_guest("anna@home").said("/start")
        assert "STRELKA_GUEST_OWNER" not in await api.said("/start")
    configure(guest_owner=re.search(r"STRELKA_GUEST_OWNER=(\S+)", hello)[1])

    async with running_api(configure) as api:
        listed = await api.as_guest("anna@home").said("/memory")
        assert "7351" in listed and "Tom" in listed
        assert "7351" not in await api.as_guest("anna").said("/memory")
        await api.as_guest("anna@home").said("/remember The dog is called Rex")
        assert "Rex" in await api.said("/memory")


async def test_each_has_a_rate_limit_which_the_clients_tasks_do_not_use_up(models, configure):
    configure(rate_limit=2)
    async with running_api(configure) as api:
        anna = api.as_guest("anna")
        for text in (EVERYDAY, CLIENT_TASK) * 2:
            await anna.said(text)
        for text in (EVERYDAY, CLIENT_TASK):
            with pytest.raises(openai.RateLimitError, match="2 messages a minute"):
                await anna.said(text)
        for other in (api.as_guest("boris"), api, api, api):
            assert await other.said(EVERYDAY) == "I see."


async def test_a_reminder_that_could_not_arrive_is_refused(api):
    for text in ("/remind in 5 minutes see the doctor", "Remind me in 5 minutes to see the doctor"):
        assert "cannot" in await api.as_guest("anna").said(text)
    assert b"doctor" not in stored_bytes(api.app)


async def test_a_guest_exports_their_data_in_parts(api, monkeypatch):
    anna = api.as_guest("anna")
    await api.as_guest("boris").said("/remember My bicycle is green")
    await anna.talk(f"/remember {LOCKER}", "Что значит ``` в Markdown?")

    def fenced(reply):
        return re.search(r"^(`{3,})\n(.*)\n\1$", reply, re.DOTALL | re.MULTILINE)[2]

    whole = fenced(await anna.said("/export"))
    assert [each["fact"] for each in json.loads(whole)["facts"]] == [LOCKER]
    assert "Что значит ```" in whole and "bicycle" not in whole

    monkeypatch.setattr(commands, "_PART_CHARS", len(whole) // 2 + 1)
    first, second = await anna.said("/export"), await anna.said("/export 2")
    assert "/export 2" in first and "/export 3" not in second
    assert json.loads(fenced(first) + fenced(second))["messages"] == json.loads(whole)["messages"]


async def test_a_guests_export_is_spooled_in_the_data_folder(api, monkeypatch, tmp_path):
    await api.as_guest("anna").said(f"/remember {LOCKER}")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    assert LOCKER in await api.as_guest("anna").said("/export")


async def test_a_guest_erases_their_data_and_nobody_elses(api, models):
    for name, word in (("anna", "walrus"), ("anna@x", "heron"), ("*", "badger")):
        await api.as_guest(name).talk(f"/remember I saw a {word}", f"A {word}?", "/retry smart")

    await api.as_guest("anna").erase_me()
    await api.as_guest("*").erase_me()

    assert b"walrus" not in stored_bytes(api.app) and b"badger" not in stored_bytes(api.app)
    assert "heron" in await api.as_guest("anna@x").said("/memory")
    assert await api.app.store.corrections.of(guest_scope("anna@x"), "")


async def test_an_export_of_everybody_comes_back_to_the_same_guests(api, configure, tmp_path):
    names = ("Anna.", "anna@home", "Борис")
    for name in names:
        await api.as_guest().said(f"/remember {LOCKER}", user=name)
    (file := tmp_path / "all.jsonl").write_text((await strelka("memory", "export", "--all")).out)

    configure(data_dir=tmp_path / "other")
    await strelka("memory", "import", str(file))

    lines = (await strelka("memory", "export", "--all")).out.splitlines()
    assert {json.loads(line)["scope"] for line in lines} == set(map(guest_scope, names))


@given(st.text(min_size=1), st.text(min_size=1))
def test_any_name_gives_a_scope_of_its_own_with_no_separator_in_it(one, other):
    scope = guest_scope(one)
    assert is_scope(scope) and (scope == guest_scope(other)) == (one == other)
    assert not set(scope.removeprefix("guest:")) & set(":@*?[ ")


async def test_it_needs_no_other_token_and_stays_out_of_logs(models, configure, caplog):
    caplog.set_level(logging.DEBUG, "bot")
    url = free_url()
    configure(http_port=URL(url).port, guest_token=GUEST_TOKEN)
    async with open_app(load_settings()) as app, serving(app), client_of(url) as api:
        assert await api.as_guest("anna").said(EVERYDAY) == "I see."
        for header in ("Bearer ", f"Bearer {TOKEN}"):
            await api.get("/v1/models", status=401, headers={"Authorization": header})
    done = await strelka("doctor")
    assert GUEST_TOKEN not in caplog.text + done.out + done.err + repr(app.settings)


async def test_equal_tokens_are_refused_at_start(configure):
    configure(http_port=8765, http_token=TOKEN, guest_token=f"{TOKEN} ")
    done = await strelka("run")
    assert done.status == 2 and "STRELKA_GUEST_TOKEN" in done.err and TOKEN not in done.err
