import json
from pathlib import Path

import pytest

from tests.doubles.ollama import Answer, doing
from tests.helpers import DEPO_FACT, EVERYDAY, PROXMOX, extraction_reply, strelka


def jsonl(name, *rows):
    Path(name).write_text("\n".join(map(json.dumps, rows)))
    return name


async def test_with_no_token_a_piped_question_prints_only_its_answer(models):
    models.script("I don't know.", "Paris.\x1b]0;title\x07")
    done = await strelka(stdin=f"\n{EVERYDAY}\n", fresh=True)
    assert (done.status, done.out) == (0, "Paris.]0;title\n")
    assert "SMART took over" in done.err


async def test_chat_prints_turn_objects_and_memory_outlives_the_process(models):
    models.script("GTX 1080.", "GTX 1080.")
    lines = f"/remember {DEPO_FACT} #железо\nКакая видеокарта установлена на сервере depo?"
    await strelka("chat", "--session", "a", stdin=lines)

    done = await strelka("chat", "--session", "b", "--json", stdin="Что за GPU стоит на depo?")

    [turn] = done.objects
    assert turn["memory_used"] == [{"id": 1, "fact": f"{DEPO_FACT} #железо"}]
    expected = {"session_id": "b", "answer": "GTX 1080.", "role": "INFRA", "model": "qwen3:8b"}
    expected |= {"escalated": False, "verifier": "ok", "history_messages": 0}
    assert {key: turn[key] for key in expected} == expected
    assert turn["scores"].keys() == {"FAST", "INFRA", "SMART"} and "INFRA" in turn["reason"]
    assert 50 < turn["prompt_tokens"] < 300
    [fact] = (await strelka("memory", "export")).objects
    assert (fact["use_count"], fact["tags"], fact["scope"]) == (2, ["железо"], "owner")


async def test_a_failed_turn_is_never_a_success_and_the_next_one_works(models):
    models.script(Answer(end="error"), "Paris.")
    done = await strelka("chat", "--json", stdin=f"Hello\n{EVERYDAY}\n")
    failed, answered = done.objects
    assert "unexpectedly stopped" in failed["error"] and "answer" not in failed
    assert (answered["answer"], done.status) == ("Paris.", 1)


async def test_route_needs_no_ollama_whatever_the_proxy_variables_say(models, monkeypatch):
    await models.stop()
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{models.port}")
    file = jsonl(
        "in.jsonl",
        {"id": 7, "turns": [PROXMOX, "А как проверить?"]},
        {"id": "x", "turns": []},
        {"id": 8, "turns": [PROXMOX + "\ud800"]},
    )

    done = await strelka("route", "--jsonl", file, fresh=True)

    assert done.objects == [
        {"id": 7, "roles": ["INFRA", "INFRA"]},
        {"id": "x", "roles": []},
        {"id": 8, "roles": ["INFRA"]},
    ]


async def test_import_export_and_search(models, configure, tmp_path):
    rows = [{"fact": "The NAS is in the hall", "use_count": 3}, {"fact": "Tea", "scope": "user:9"}]
    file = jsonl("facts.jsonl", *rows)
    assert "added: 2" in (await strelka("memory", "import", file)).out
    assert "added: 0" in (await strelka("memory", "import", file)).out

    assert [fact["fact"] for fact in (await strelka("memory", "export")).objects] == [
        rows[0]["fact"]
    ]
    found = await strelka(
        "memory", "search", "--jsonl", jsonl("q.jsonl", {"id": 1, "query": "NAS?"})
    )
    assert found.objects == [{"id": 1, "facts": [rows[0]["fact"]], "profile": []}]
    assert "words alone" in found.err

    everything = await strelka("memory", "export", "--all")
    Path("all.jsonl").write_text(everything.out)
    configure(data_dir=tmp_path / "elsewhere")
    await strelka("memory", "import", "all.jsonl")
    assert (await strelka("memory", "export", "--all")).objects == everything.objects
    assert [fact["use_count"] for fact in everything.objects] == [3, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "TELEGRAM_BOT_TOKEN"),
        (["memory", "import", "absent.csv"], "Cannot read absent.csv"),
        (["route", "--jsonl", "bad.jsonl"], "bad.jsonl, line 2"),
        (["chat", "--session", "\udcff"], "--session"),
        (["dance"], "invalid choice"),
    ],
)
async def test_a_mistake_exits_2_with_a_message(models, arguments, message):
    jsonl("bad.jsonl", {"id": 1, "turns": ["Hi"]}, {"id": 2, "turns": "Hi"})
    done = await strelka(*arguments)
    assert (done.status, done.out) == (2, "")
    assert message in done.err and "Traceback" not in done.err


async def test_unpair_takes_the_bot_back(app):
    await app.store.ownership.pair(77)
    assert "77 is unpaired" in (await strelka("unpair")).out
    assert await app.owner_id() is None


async def test_doctor_fails_on_what_would_fail_a_turn(models):
    models.cached = lambda body, tokens: 0
    done = await strelka("doctor")
    assert done.status == 0 and "! The cache of gemma3:4b (FAST) does not hold" in done.out
    del models.models["qwen3:8b"]
    done = await strelka("doctor")
    assert done.status == 1 and "ollama pull qwen3:8b" in done.out


async def test_history_is_imported_once_searched_and_quoted_on_a_flag(models, configure, tmp_path):
    said = ["The plumber is called Osric", "Rain again", "Tea at five"]
    lines = [{"session_id": n, "ref": f"r{n}", "text": text} for n, text in enumerate(said)]
    (tmp_path / "past.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (tmp_path / "queries.jsonl").write_text('{"id": 1, "query": "plumbers"}')
    configure(rag_mode="off", model_fast="gemma3:4b", model_infra="gemma3:4b")
    configure(model_smart="gemma3:4b")
    models.script("Osric.")

    first, second = [await strelka("history", "import", "past.jsonl") for _ in range(2)]
    found = await strelka("history", "search", "--jsonl", "queries.jsonl", "--limit", 1)
    stdin = "What is the plumber called?\nRemember that I am vegan\n"
    turn, saved = (await strelka("chat", "--json", "--rag-llm", stdin=stdin)).objects

    assert "added: 3" in first.out and "added: 0" in second.out
    assert found.objects == [{"id": 1, "refs": ["r0"]}] and "words alone" in found.err
    assert turn["history_passages"] == 1 and said[0] in models.prompt()
    assert saved["answer"] == "Saved as #1 I am vegan" and saved.keys() <= turn.keys()


async def test_a_backup_is_restored_by_its_name_from_any_folder(models):
    await strelka("chat", stdin="/remember The NAS is called vega\n")
    made = Path((await strelka("backup")).out.strip())
    for name in (made.name, f"backups/{made.name}"):
        assert f"from {made}." in (await strelka("restore", name)).out


async def test_understand_plays_each_chat_on_scratch_data(models):
    await strelka("chat", stdin="/list todo: paint")
    models.reads(doing("change_reminder", "перенеси на 11", which="1", when="11:00"))
    models.reads(doing("show_list", "what's on my todo list", list="todo"))
    models.script(extraction_reply("I live in Gyumri"))
    now = "2026-03-10T10:15:00+00:00"
    file = jsonl(
        "chats.jsonl",
        {"id": 1, "turns": ["напомни завтра в 9 позвонить", "перенеси на 11"], "now": now},
        {"id": 2, "turns": ["what's on my todo list"]},
        {"id": 3, "turns": ["What is 1234 * 5678?"]},
        {"id": 4, "turns": ["I live in Gyumri"]},
    )
    moved, shown, summed, stated = (await strelka("understand", "--jsonl", file)).objects
    change = {"kind": "reminder.change", "status": "done", "text": "позвонить"}
    assert moved["actions"] == [change | {"due": "2026-03-11T11:00:00+00:00"}]
    assert shown["actions"] == [
        {"kind": "list.show", "status": "done", "list": "todo", "items": []}
    ]
    assert summed == {"id": 3, "actions": [], "tools": ["calculate"], "facts": []}
    assert stated["facts"] == ["I live in Gyumri"]
    assert "paint" in (await strelka("chat", stdin="/list")).out


async def test_understand_names_a_bad_line_and_works_with_no_model(models):
    bad = jsonl("bad.jsonl", {"id": 1, "turns": ["hi"], "now": "noon"})
    done = await strelka("understand", "--jsonl", bad)
    assert (done.status, done.out) == (2, "") and '"now"' in done.err

    models.models.clear()
    done = await strelka(
        "understand", "--jsonl", jsonl("a", {"id": 1, "turns": ["запомни: кот рыжий"]})
    )
    assert done.objects[0]["actions"][0]["facts"] == ["кот рыжий"] and "rules alone" in done.err


async def test_a_deed_is_in_the_turn_object_with_or_without_an_answer(models):
    add = doing("add_to_list", "Add milk to my list", list="shopping", items=["milk"])
    models.reads(add, doing("answer", EVERYDAY))
    models.reads(doing("clear_list", "clear my list", list=""))
    models.script("Paris.")
    lines = f"Add milk to my list. {EVERYDAY}\nclear my list"
    both, alone = (await strelka("chat", "--json", stdin=lines)).objects
    assert both["answer"] == "Added to “Shopping”: milk\n\nParis."
    fields = {"status": "done", "list": "shopping", "items": ["milk"]}
    assert both["actions"] == [{"kind": "list.add", **fields}]
    assert alone["actions"] == [{"kind": "list.clear", **fields}]
