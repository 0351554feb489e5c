"""What people touch: an answer's buttons, conversations, settings and their own data."""

import json
from datetime import datetime, timedelta

import pytest

from bot.locales import Texts
from router_core.types import utc_now
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.helpers import EVERYDAY, PROXMOX, stored_bytes
from tests.telegram.bot import FRIEND_ID, GROUP_ID, OWNER_ID, press, running_bot, settled


def labels(message):
    return [button["text"] for row in message["reply_markup"]["inline_keyboard"] for button in row]


async def test_an_answers_buttons_survive_a_restart_and_never_replace_it(telegram, models):
    models.script("Lyon.", "Paris.")
    async with running_bot(telegram) as bot:
        await telegram.ask(OWNER_ID, EVERYDAY)
    assert labels(telegram.chats[OWNER_ID][0]) == ["FAST", "↻ Again", "⤴ Smarter"]
    async with running_bot(telegram) as bot:
        assert "gemma3:4b" in await press(bot, telegram, "FAST")
        assert await press(bot, telegram, "Smarter", index=0) == "Paris."
        assert labels(telegram.chats[OWNER_ID][-1]) == ["SMART", "↻ Again"]
        await press(bot, telegram, "Again", index=0)
    assert "latest answer" in telegram.called("answerCallbackQuery")[-1].fields["text"]
    assert telegram.texts(OWNER_ID)[0] == "Lyon." and "Lyon" not in models.prompt()


async def test_telegrams_stop_button_stops_and_continue_goes_on(bot, telegram, models):
    models.script(Answer("Сначала включите IOMMU", end="hang"), "Затем перезагрузитесь.")
    telegram.send(OWNER_ID, PROXMOX)
    draft, *_ = await until(lambda: telegram.called("sendMessageDraft"))
    await until(lambda: "IOMMU" in telegram.called("sendMessageDraft")[-1].fields["text"])
    telegram.press_stop(draft.fields)
    await settled(bot, telegram)
    assert "Остановлено" in telegram.texts(OWNER_ID)[0]

    assert await press(bot, telegram, "Continue") == "Затем перезагрузитесь."
    assert models.models_asked == ["qwen3:8b"] * 2
    assert "включите IOMMU" in models.prompt() and "Продолжи" in models.prompt()
    assert await bot.store.corrections.of("owner", "") == []


async def test_long_code_also_comes_as_a_file_and_a_wide_table_as_cards(bot, telegram, models):
    code = "".join(f"value_{n} = {n * n}\n" for n in range(90))
    table = "| Disk | Use | Remark |\n|-|-|-|\n| sda | boot | replaced under warranty in May |"
    models.script(f"{table}\n\n```python\n{code}```")
    await telegram.ask(OWNER_ID, EVERYDAY)
    await settled(bot, telegram)
    [sent], [answer] = telegram.called("sendDocument"), telegram.chats[OWNER_ID]
    assert (sent.fields["file_name"], sent.fields["upload"]) == ("code.py", code.encode())
    assert answer["text"].startswith("Disk: sda\nUse: boot\nRemark: replaced")
    assert answer["link_preview_options"]["is_disabled"]


@pytest.mark.parametrize("pruned", [False, True])
async def test_a_past_conversation_is_listed_by_title_and_resumed(bot, telegram, models, pruned):
    models.otherwise = lambda _: "Хорошо."
    for text in ("Привет", PROXMOX, "/new", "Как сварить борщ на четверых?"):
        await telegram.ask(OWNER_ID, text)
    if pruned:
        await bot.store.sessions.prune(utc_now() + timedelta(1), utc_now())
    assert "no such" in await telegram.ask(FRIEND_ID, "/sessions resume 1")
    assert f"2. {PROXMOX}" in await telegram.ask(OWNER_ID, "/sessions")
    await press(bot, telegram, "2")
    await telegram.ask(OWNER_ID, "Что дальше?")
    assert "vfio-pci" in models.prompt() and "борщ" not in models.prompt()


async def test_settings_reach_the_prompt_and_only_their_owners(bot, telegram, models):
    models.otherwise = lambda _: "Fine."
    await telegram.ask(OWNER_ID, "/settings")
    for label in ("Answer length", "short", "Automatic memory", "off", "Own instructions"):
        await press(bot, telegram, label)
    await telegram.ask(OWNER_ID, "Call me Captain")
    assert "do not know" in await telegram.ask(OWNER_ID, "/settings zone Atlantis")
    assert "Asia/Vladivostok" in await telegram.ask(OWNER_ID, "/settings zone Владивосток")
    await telegram.ask(OWNER_ID, "/settings rag_mode off")
    assert "Сохранено" in await telegram.ask(OWNER_ID, "/settings language ru")
    assert await telegram.ask(OWNER_ID, "/search_history hives") == Texts("ru")("history.off")

    await telegram.ask(OWNER_ID, "I have three hives")
    [turn] = await bot.store.db.rows("SELECT created_at FROM turns")
    there = datetime.fromisoformat(turn[0]) + timedelta(hours=10)
    for expected in ("Call me Captain", "three sentences", f"{there:%Y-%m-%d at %H:%M}"):
        assert expected in models.prompt()
    assert not await bot.store.archive.next_to_examine(1)
    await telegram.ask(FRIEND_ID, "I have three hives")
    assert "Captain" not in models.prompt() and await bot.store.archive.next_to_examine(1)


async def live_a_little(bot, telegram, user, word):
    for text in (
        f"Tell me of {word}",
        f"/remember My {word} is blue",
        f"/settings instructions {word}",
    ):
        await telegram.ask(user, text)
    await telegram.ask(user, f"/remind tomorrow at 9 feed the {word}")
    file = telegram.file(f"All about the {word}.".encode(), file_name="notes.txt")
    await telegram.ask(user, None, document=file, caption="/docs")
    await telegram.ask(user, f"@strelka_test_bot and a {word}?", GROUP_ID)
    await settled(bot, telegram)


async def test_a_person_exports_and_erases_their_own_data_only(bot, telegram, models):
    models.otherwise = lambda _: "It is **rare**."
    await live_a_little(bot, telegram, OWNER_ID, "okapi")
    await live_a_little(bot, telegram, FRIEND_ID, "quokka")

    await telegram.ask(FRIEND_ID, "/export")
    await settled(bot, telegram)
    markdown, data = (call.fields["upload"].decode() for call in telegram.called("sendDocument"))
    assert "Tell me of quokka" in markdown and "**rare**" in markdown and "okapi" not in data
    holding = {name for name, rows in json.loads(data).items() if "quokka" in str(rows)}
    assert holding == {"messages", "facts", "preferences", "reminders", "passages", "deeds"}

    assert "private chat" in await telegram.ask(FRIEND_ID, "/erase_me", GROUP_ID)
    assert "for good?" in await telegram.ask(FRIEND_ID, "/erase_me 1")
    assert b"quokka" in stored_bytes(bot)
    assert "is erased" in await press(bot, telegram, "Erase everything", user=FRIEND_ID)
    assert b"quokka" not in stored_bytes(bot)
    assert "okapi" in await telegram.ask(OWNER_ID, "/memory")
    assert await telegram.ask(FRIEND_ID, "Hello") == "It is rare."


@pytest.mark.parametrize(
    ("count", "word"),
    [(1, "разговор"), (3, "разговора"), (5, "разговоров"), (12, "разговоров"), (21, "разговор")],
)
def test_russian_plurals(count, word):
    assert Texts("ru")("sessions.title", count=count).startswith(f"{count} {word}.")


async def test_one_russian_word_in_an_answer_leaves_its_warning_in_english(bot, telegram, models):
    models.otherwise = lambda _: "In Russian it is «удалить». Run `rm -rf /srv/data`."
    assert "Может" not in await telegram.ask(OWNER_ID, "How do I delete the data folder?")
    await settled(bot, telegram)
    assert "⚠" in telegram.texts(OWNER_ID)[-1] and "Может" not in telegram.texts(OWNER_ID)[-1]
