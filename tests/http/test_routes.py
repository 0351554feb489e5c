import asyncio
import base64
import sqlite3
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from router_core import __version__
from router_core.types import NewFact, user_scope
from tests.doubles.ollama import Answer, calling, doing
from tests.doubles.server import until
from tests.helpers import DEPO_FACT, EVERYDAY, GUEST, PROXMOX, stored_bytes, turn_of
from tests.http.client import running_api
from tests.tools.lab import CALLERS, RESTART, restarted, write_tools


async def test_chat_routes_recalls_and_continues_a_session(api, models):
    fact = await api.post("/memory", {"fact": DEPO_FACT})
    models.script("Проверьте группы IOMMU.", "GTX 1080.")

    first = await api.chat(PROXMOX)
    second = await api.chat("Какая видеокарта на сервере depo?")

    assert (first["answer"], first["session_id"]) == ("Проверьте группы IOMMU.", "s1")
    assert (first["role"], first["model"], first["escalated"]) == ("INFRA", "qwen3:8b", False)
    assert (first["history_messages"], second["history_messages"]) == (0, 2)
    assert second["memory_used"] == [{"id": fact["id"], "fact": DEPO_FACT}]


async def test_without_a_session_each_message_begins_one_that_can_be_continued(api, models):
    models.script("Paris.", "Paris.", "Rome.")
    first, second = [await api.post("/chat", {"message": EVERYDAY}) for _ in range(2)]
    assert first["session_id"] != second["session_id"] and second["history_messages"] == 0
    assert (await api.chat("And of Italy?", first["session_id"]))["history_messages"] == 2


async def test_commands_give_their_buttons_and_files(api):
    assert "#1" in (await api.chat("/remember The NAS is called vega"))["answer"]
    assert "/model FAST" in [button["message"] for button in (await api.chat("/model"))["buttons"]]
    files = (await api.chat("/export"))["files"]
    assert any(b"vega" in base64.b64decode(file["base64"]) for file in files)


async def test_a_client_that_hangs_up_frees_the_model_and_the_session(api, models):
    models.script(Answer("It is", end="hang"), "Paris.")
    asking = asyncio.create_task(api.chat(EVERYDAY))
    await until(lambda: models.requests)
    assert (await api.get("/health"))["sessions_memory"] == 1

    asking.cancel()

    await until(lambda: models.disconnects)
    assert (await api.chat(EVERYDAY))["answer"] == "Paris."


async def test_a_call_that_needs_approval_is_declined(models, configure):
    write_tools()
    models.tool_callers = CALLERS
    models.script(calling("restart_service", unit="nginx"), "I did not restart it.")
    async with running_api(configure) as api:
        turn = await api.chat(RESTART)
    assert [call["outcome"] for call in turn["tool_calls"]] == ["declined"]
    assert restarted() == []


async def test_a_model_that_fails_is_an_error_with_its_remedy(api, models):
    models.models.clear()
    error = await api.chat(EVERYDAY, status=503)
    assert error["code"] == "model_missing" and "gemma3:4b" in error["message"]


async def test_a_fact_is_saved_listed_and_erased(api):
    body = {"fact": "The NAS is called vega", "tags": ["nas"], "importance": 0.9}
    saved = await api.post("/memory", body)
    assert saved.items() >= (body | {"scope": "owner", "use_count": 0}).items()
    assert (await api.post("/memory", body))["id"] == saved["id"]
    assert [fact["id"] for fact in (await api.get("/memory"))["facts"]] == [saved["id"]]

    await api.send("DELETE", f"/memory/{saved['id']}")

    assert await api.get("/memory") == {"facts": []}
    assert b"vega" not in stored_bytes(api.app)


@pytest.mark.parametrize(
    ("given", "scope", "tags"),
    [("global", "global", []), ("infra", "owner", ["infra"]), ("user:7", "owner", ["user:7"])],
)
async def test_a_fact_goes_to_the_owner_or_to_everybody(api, given, scope, tags):
    saved = await api.post("/memory", {"fact": "The NAS is called vega", "scope": given})
    assert (saved["scope"], saved["tags"]) == (scope, tags)


async def test_another_persons_fact_is_neither_listed_nor_deleted(api):
    fact, _ = await api.app.memory.remember(NewFact("My cat is Tom", user_scope(7)))
    assert await api.get("/memory") == {"facts": []}
    for name in (fact.id, 99, "abc", -1, "9" * 40):
        await api.send("DELETE", f"/memory/{name}", status=404)
    assert await api.app.store.facts.count(scopes=GUEST.readable) == 1


async def test_health_counts_and_says_what_is_broken(api, models):
    models.script("Paris.", "Paris.")
    models.loaded["gemma3:4b"] = 1
    for message in (EVERYDAY, "/new", EVERYDAY, "/remember The NAS is called vega"):
        await api.chat(message)
    assert await api.get("/health") == {
        "router": "ok",
        "version": __version__,
        "ollama_loaded_models": ["gemma3:4b"],
        "sessions": 1,
        "sessions_memory": 0,
        "sessions_persistent": 2,
        "memory_facts": 1,
        "problems": [],
    }

    await models.stop()
    health = await api.get("/health")
    await models.start()

    assert (health["router"], health["ollama_loaded_models"]) == ("degraded", [])
    assert len(health["problems"]) == 1


async def test_health_does_not_wait_behind_a_blocked_write(api):
    with closing(sqlite3.connect(api.app.settings.database_path)) as other:
        other.execute("BEGIN IMMEDIATE")
        writing = asyncio.create_task(api.app.store.state.put("a", 1))
        await api.get("/health")
        assert not writing.done()
    await writing


async def test_a_reminder_that_has_no_bot_to_bring_it_says_so(api):
    assert "only in “strelka chat”" in (await api.chat("/remind in 2 hours to call"))["answer"]


async def test_metrics_count_the_turns_of_every_front_end(api, models):
    models.script("Paris.", "I don't know.", "Paris.")
    await api.chat(EVERYDAY)
    await turn_of(api.app, EVERYDAY, GUEST)
    models.models.clear()
    await api.chat(EVERYDAY, status=503)

    text = await api.get("/metrics")

    samples = [each for family in text_string_to_metric_families(text) for each in family.samples]
    counts = {(each.name, *each.labels.values()): each.value for each in samples}
    assert counts["strelka_turn_seconds_count", "FAST"] == 1
    assert counts["strelka_turn_seconds_count", "SMART"] == 1
    assert counts["strelka_escalations_total", "dont_know"] == 1
    assert counts["strelka_failed_turns_total", "missing"] == 1
    assert counts["strelka_tokens_total", "answer"] == 4
    assert "France" not in text and "s1" not in text


async def test_an_order_gets_its_receipt_and_undo_on_either_route(api, models):
    order = "add milk to my shopping list"
    models.reads(doing("add_to_list", order, list="shopping", items=["milk"]))
    reply = await api.chat(order)
    assert [each["kind"] for each in reply["actions"]] == ["list.add"]
    undone = await api.chat(reply["buttons"][-1]["message"])
    assert [each["kind"] for each in undone["actions"]] == ["list.remove"]

    add = doing("add_to_list", order, list="shopping", items=["milk"])
    models.reads(add, doing("answer", "Is it healthy?"))
    models.script("Mostly.")
    assert (await api.said(f"{order}. Is it healthy?")).startswith("Mostly.\n\nAdded to")
    models.script("Füge Milch hinzu.")
    await api.said(order, system="Translate into German.")
    assert len(models.readings) == 2
