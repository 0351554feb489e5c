from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from router_core.documents.reading import read
from router_core.errors import BadArguments, ToolFailed
from router_core.settings.tools import BUILT_IN_TOOLS
from router_core.store import reminders
from router_core.tools.builtin import built_in_tools
from router_core.tools.builtin.clock import tell_time
from router_core.tools.builtin.date_math import work_out_date
from router_core.tools.builtin.subnet import SUBNET
from router_core.types import (
    OWNER,
    Author,
    ChatContext,
    ImportedMessage,
    NewFact,
    Preferences,
    TurnRequest,
    chat_scope,
)
from tests.helpers import GUEST, HOME

MOSCOW = ZoneInfo("Europe/Moscow")
NOW = datetime(2027, 3, 10, 22, 30, tzinfo=UTC)  # in Moscow, Thursday the 11th
ASK = TurnRequest(HOME, "please", NOW, source="1", preferences=Preferences(zone=MOSCOW))
STRANGER = TurnRequest(GUEST, "please", NOW)


@pytest.fixture
def tools(app):
    return {
        tool.name: tool
        for tool in built_in_tools(app.retriever, app.embedder, app.use_cases.execute)
    }


async def test_only_reminders_change_anything(tools):
    assert set(tools) == {name for name in BUILT_IN_TOOLS if not name.startswith("host_")}
    changing = {name for name, tool in tools.items() if not tool.read_only}
    assert changing == {"set_reminder", "cancel_reminder"}
    assert "Europe/Moscow (UTC+03:00)" in await tools["current_time"].run({}, ASK)
    assert await tools["calculate"].run({"expression": "6*7="}, ASK) == "6*7 = 42"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"network": "/26"}, "62 usable hosts (64 addresses). Netmask 255.255.255.192"),
        ({"network": "10.0.0.5 255.255.255.0"}, "10.0.0.255.\nHosts: 10.0.0.1 to 10.0.0.254"),
        ({"network": "10.0.0.0/31"}, "no broadcast address.\nHosts: 10.0.0.0 to 10.0.0.1"),
        ({"network": "10.0.0.0/26", "address": "10.0.0.64"}, "No, 10.0.0.64 is not in"),
        ({"network": "10.0.0.0/26", "address": "10.0.0.63"}, "it is the broadcast address"),
        ({"network": "/26", "address": "10.0.0.70"}, "Yes, 10.0.0.70 is in 10.0.0.64/26."),
        ({"network": "10.0.0.0/24", "address": "", "new_prefix": 25}, "0.0/25, 10.0.0.128/25."),
        ({"network": "2001:db8::/32", "new_prefix": 64}, "up to 2001:db8:ffff:ffff::/64."),
    ],
)
async def test_subnets(arguments, expected):
    assert expected in await SUBNET.run(arguments, ASK)


async def test_bad_subnets():
    for network in ("10.0.0.300/24", "10.0.0.1", "/129", "10.0.0.0/28"):
        with pytest.raises(BadArguments, match=r"Write it like|above 28"):
            await SUBNET.run({"network": network, "new_prefix": 26}, ASK)


def test_the_time_here_and_elsewhere():
    def told(**arguments):
        return tell_time(arguments, NOW, MOSCOW)

    assert told() == "It is now Thursday, 2027-03-11 01:30 in Europe/Moscow (UTC+03:00)."
    assert "07:30 in Asia/Tokyo (UTC+09:00)" in told(place="Tokyo, Japan")
    assert "03:30 in UTC+05:00" in told(place="UTC+5")
    assert "is Thursday, 2027-03-11 02:00 in Europe/Moscow" in told(time="3pm", from_place="PST")
    assert "08:00 in America/New_York (UTC-04:00)" in told(time="2027-07-01 15:00", place="EST")
    with pytest.raises(BadArguments, match="IANA"):
        told(place="Atlantis")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"add": "90 days"}, "Wednesday, 2027-06-09 is"),
        ({"add": "2 недели назад"}, "Thursday, 2027-02-25 is"),
        ({"add": "3 working days"}, "Tuesday, 2027-03-16 is"),
        ({"add": "1 h 45 min"}, "Thursday, 2027-03-11 03:15 is"),
        ({"date": "2028-01-31", "add": "1 month"}, "Tuesday, 2028-02-29 is"),
        ({"date": "2028-03-15", "add": "-1 year 2 months"}, "Friday, 2027-01-15 is"),
        ({"date": "12 апреля 1961"}, "Wednesday, 1961-04-12 is"),
        ({"date": "monday"}, "Monday, 2027-03-15 is 4 days after today"),
        ({"until": "January 1"}, "It is 296 days from Thursday, 2027-03-11 to Saturday, 2028"),
        ({"date": "15.05.1990", "until": "today"}, "That is 36 years 9 months 24 days."),
    ],
)
def test_dates(arguments, expected):
    assert expected in work_out_date(arguments, NOW, MOSCOW)


def test_bad_dates():
    for name, text in [
        *(("date", "2027-02-30"), ("date", "31.04.2027"), ("until", "soon")),
        *(("add", "1.5 days"), ("add", "3 moons"), ("add", "99999 years")),
    ]:
        with pytest.raises(BadArguments):
            work_out_date({name: text}, NOW, MOSCOW)


async def test_facts_and_history_keep_to_their_scope_and_forget(app, tools):
    text, query = "The garage code is 4711", {"query": "garage code"}
    fact, _ = await app.memory.remember(NewFact(text, OWNER))
    said = ImportedMessage("talk", None, Author.PERSON, "", text, NOW - timedelta(9))
    await app.store.archive.add_imported([said], OWNER, NOW)
    facts, history = tools["search_facts"].run, tools["search_history"].run

    assert (await facts(query, ASK)).startswith(f"Fact {fact.id}: {fact.text} (")
    assert await history(query, ASK) == f"2027-03-02, person: {text}"
    for search in (facts, history):
        assert (await search(query, STRANGER)).startswith("Nothing found")
    await app.forgetting.forget(fact)
    for search in (facts, history):
        assert (await search(query, ASK)).startswith("Nothing found")


async def test_an_attachment_is_found_only_by_its_owner(app, tools):
    session = await app.store.sessions.open(HOME, NOW)
    lease = read("lease.txt", b"The rent is 900 euros.")
    await app.store.documents.attach(lease, OWNER, NOW, session_id=session.id)
    search, rent = tools["search_documents"].run, {"query": "rent"}

    for ask in (ASK, replace(ASK, chat=replace(HOME, session_id="s2"))):
        assert await search(rent, ask) == "[lease.txt, line 1]\nThe rent is 900 euros."
    for query, ask in ((rent, STRANGER), ({"query": "giraffe"}, ASK)):
        assert await search(query, ask) == "Nothing found in the documents."


async def test_a_reminder_is_set_as_described(app, tools):
    tool, russian = tools["set_reminder"], replace(ASK, text="не дай забыть")
    once = {"when": "2027-03-12T09:00", "text": "call"}
    weekly = {"when": "каждый понедельник в 8:00", "text": "мусор"}

    assert await tool.describe(once, ASK) == (
        "Set a reminder: “call”, Friday, 2027-03-12 at 09:00 (Europe/Moscow)"
    )
    assert await tool.describe(weekly, russian) == (
        "Поставить напоминание: «мусор», понедельник, 15.03.2027 в 08:00 (Europe/Moscow),"
        " затем раз в неделю (понедельник)"
    )
    assert await tools["list_reminders"].run({}, ASK) == "There are no reminders."
    await tool.run(once, ASK)
    await tool.run(weekly, russian)

    waiting = await app.store.reminders.waiting(scopes=[OWNER])
    assert [(each.text, f"{each.due:%d %H:%M}", each.language) for each in waiting] == [
        ("call", "12 06:00", "en"),
        ("мусор", "15 05:00", "ru"),
    ]
    assert f"id {waiting[0].id}: “call”" in await tools["list_reminders"].run({}, ASK)
    assert await tools["list_reminders"].run({}, STRANGER) == "There are no reminders."


async def test_reminders_keep_their_limits(app, tools, monkeypatch):
    for when, reason in {
        "2027-03-11 01:00": "in the past",
        "2027-02-30T10:00": "does not exist",
        "2099-01-01T10:00Z": "too far",
        "every minute": "too often",
        "some day": "no exact time",
    }.items():
        with pytest.raises(BadArguments, match=reason):
            await tools["set_reminder"].describe({"when": when, "text": "tea"}, ASK)
    monkeypatch.setattr(reminders, "MAX_PER_PERSON", 0)
    with pytest.raises(ToolFailed, match="Nothing was set"):
        await tools["set_reminder"].run({"when": "in 5 minutes", "text": "tea"}, ASK)


async def test_in_a_group_only_its_author_or_an_admin_cancels(app, tools):
    group, cancel = chat_scope(-5), tools["cancel_reminder"]
    olga = TurnRequest(
        ChatContext("telegram", "-5", "user:1", group, (group,)), "hi", NOW, speaker="Olga"
    )
    other = replace(olga, chat=replace(olga.chat, person="user:2"))
    for ask in (olga, replace(other, is_admin=True)):
        await tools["set_reminder"].run({"when": "tomorrow at 9", "text": "tea"}, olga)
        [waiting] = await app.store.reminders.waiting(scopes=[group])
        which = {"id": waiting.id}

        for refused, reason in ((other, "Somebody else"), (ASK, "No reminder has")):
            with pytest.raises(BadArguments, match=reason):
                await cancel.run(which, refused)
        assert (await cancel.describe(which, ask)).startswith("Cancel the reminder: “Olga: tea”")
        await cancel.run(which, ask)
        assert await app.store.reminders.waiting(scopes=[group]) == []


async def test_those_who_write_as_the_group_cannot_cancel_each_others_by_tool(app, tools):
    group = chat_scope(-5)
    anonymous = replace(
        ASK, chat=ChatContext("telegram", "-5", group, group, (group,)), is_admin=False
    )
    await tools["set_reminder"].run({"when": "tomorrow at 9", "text": "tea"}, anonymous)
    with pytest.raises(BadArguments, match="Somebody else"):
        await tools["cancel_reminder"].run({"id": 1}, anonymous)
