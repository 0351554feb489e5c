import pytest

from bot.commands import command_name
from bot.locales import LANGUAGES, Texts
from router_core.actions.gate import LIKELY, Topic, chances
from router_core.memory.history.query import asks_about_the_past
from router_core.types import GLOBAL, OWNER, NewFact
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.helpers import EVERYDAY, PROXMOX
from tests.telegram.bot import ADMIN_ID, FRIEND_ID, GROUP_ID, OWNER_ID, settled


async def test_start_and_help_speak_the_persons_language(bot, telegram):
    assert "Я Стрелка" in await telegram.ask(FRIEND_ID, "/start", language="ru")
    assert "/remember" in (for_friend := await telegram.ask(FRIEND_ID, "/help"))
    assert "/health" not in for_friend and "/health" in await telegram.ask(ADMIN_ID, "/help")


async def test_stop_ends_the_answer_at_once(bot, telegram, models):
    models.script(Answer("Once", end="hang"))
    telegram.send(OWNER_ID, "Tell me a story")
    await until(lambda: telegram.called("sendMessageDraft"))

    assert await telegram.ask(OWNER_ID, "/stop") == "Once\n\n⏹ Stopped: this answer is partial."
    assert await telegram.ask(OWNER_ID, "/stop") == "No answer is being written."


async def test_retry_replaces_the_last_answer(bot, telegram, models):
    assert "nothing to answer again" in await telegram.ask(OWNER_ID, "/retry")
    models.script("Lyon.", "Paris.", "Berlin.")
    await telegram.ask(OWNER_ID, EVERYDAY)

    assert await telegram.ask(OWNER_ID, "/retry") == "Paris."
    await telegram.ask(OWNER_ID, "And of Germany?")

    assert "Lyon" not in models.prompt(1) + models.prompt(2)
    assert models.prompt(2).count(EVERYDAY) == 1 and "Paris." in models.prompt(2)


async def test_buttons_pin_a_role_and_return_to_automatic(bot, telegram, models):
    models.script("Paris.", "Проверьте IOMMU.")
    await telegram.ask(OWNER_ID, "/model")
    [menu] = telegram.chats[OWNER_ID]

    telegram.press(OWNER_ID, menu, "SMART")
    await telegram.ask(OWNER_ID, EVERYDAY)
    assert menu["text"].startswith("SMART (qwen3.5:9b) now answers")
    telegram.press(OWNER_ID, menu, "Automatic")
    await telegram.ask(OWNER_ID, PROXMOX)

    assert models.models_asked == ["qwen3.5:9b", "qwen3:8b"]
    assert "Now it is INFRA (qwen3:8b)" in await telegram.ask(OWNER_ID, "/model")
    assert len(telegram.called("answerCallbackQuery")) == 2
    assert "do not know wise" in await telegram.ask(OWNER_ID, "/model wise")


async def test_asking_another_role_teaches_the_router_until_reset(bot, telegram, models):
    models.script("Lyon.", "Paris.", "Paris.")
    await telegram.ask(OWNER_ID, EVERYDAY)
    await telegram.ask(OWNER_ID, "/why")
    why = telegram.chats[OWNER_ID][-1]
    telegram.press(OWNER_ID, why, "Ask SMART")
    telegram.press(OWNER_ID, why, "Ask INFRA")
    await settled(bot, telegram)
    assert "older answer" in why["text"] and telegram.texts(OWNER_ID)[-1] == "Paris."

    await telegram.ask(OWNER_ID, "/new")
    await telegram.ask(OWNER_ID, EVERYDAY)

    assert models.models_asked == ["gemma3:4b", "qwen3.5:9b", "qwen3.5:9b"]
    assert "you asked for it on a similar message" in await telegram.ask(OWNER_ID, "/why")
    assert "there were 0" in await telegram.ask(FRIEND_ID, "/model reset")
    assert "there were 1" in await telegram.ask(OWNER_ID, "/model reset")
    assert "do not know wise" in await telegram.ask(OWNER_ID, "/retry wise")


async def test_a_burst_is_handled_in_the_order_it_was_sent(bot, telegram, models):
    models.script("In the hall.")
    for text in ("/remember The NAS is in the hall", "Where is the NAS?", "/new", "/why"):
        telegram.send(OWNER_ID, text)
    await settled(bot, telegram)

    assert [text[:8] for text in telegram.texts(OWNER_ID)] == [
        "Saved as",
        "In the h",
        "New conv",
        "There is",
    ]
    assert "The NAS is in the hall" in models.prompt()


async def test_a_fact_is_shown_as_text_never_as_markup(bot, telegram):
    reply = await telegram.ask(OWNER_ID, "/remember <b>**a_b**</b> {x} #Odd")
    assert reply == "Saved as #1 <b>**a_b**</b> {x} #Odd"
    assert "entities" not in telegram.chats[OWNER_ID][0]


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("/remember", "Put the fact after the command"),
        ("/remember " + "x" * 2001, "was not saved"),
        ("/forget", "Give the fact's number"),
        ("/forget 12", "There is no fact #12"),
        ("/forget " + "9" * 30, "No fact matches"),
        ("/memory", "No facts are saved"),
        ("/search_history", "Put the words"),
        ("/remeber the NAS is here", "Did you mean /remember?"),
        ("/dance", "I have no command /dance"),
    ],
    ids=lambda value: value[:20],
)
async def test_a_slip_gets_a_hint_and_reaches_no_model(bot, telegram, text, reply):
    assert reply in await telegram.ask(OWNER_ID, text)


@pytest.mark.parametrize("text", ["/var is full", "/etc/fstab has a typo"])
async def test_a_path_is_not_a_command(bot, telegram, models, text):
    models.script("Look inside it.")
    assert await telegram.ask(OWNER_ID, text) == "Look inside it."


async def test_forget_by_words_asks_first(bot, telegram):
    await telegram.ask(OWNER_ID, "/remember The NAS is in the hall")
    assert "#1 The NAS" in await telegram.ask(OWNER_ID, "/forget the NAS")
    assert await bot.store.facts.count(scopes=[OWNER]) == 1

    telegram.press(OWNER_ID, telegram.chats[OWNER_ID][-1], "Forget #1")
    await settled(bot, telegram)
    assert await bot.store.facts.count(scopes=[OWNER]) == 0


async def test_only_an_admin_forgets_a_shared_fact(bot, telegram):
    await bot.memory.remember(NewFact("Bins go out on Monday", GLOBAL))
    assert "(shared, uses: 0)" in await telegram.ask(FRIEND_ID, "/memory")
    assert "no fact #1" in await telegram.ask(FRIEND_ID, "/forget 1")
    assert "forgotten" in await telegram.ask(ADMIN_ID, "/forget 1")


async def test_memory_turns_its_pages(bot, telegram):
    for n in range(12):
        await bot.memory.remember(NewFact(f"Fact number {n}", OWNER))
    assert "Page 1 of 2" in await telegram.ask(OWNER_ID, "/memory")
    [page] = telegram.chats[OWNER_ID]

    telegram.press(OWNER_ID, page, "Next")
    await settled(bot, telegram)
    assert "Page 2 of 2" in page["text"] and page["text"].count("Fact number") == 2


async def test_health_and_stats_are_for_admins(bot, telegram, models):
    models.script("Paris.")
    del models.models["qwen3:8b"]
    await telegram.ask(FRIEND_ID, EVERYDAY)

    for command in ("/health", "/stats"):
        assert await telegram.ask(FRIEND_ID, command) == "This command is for admins only."
        assert "in a private chat" in await telegram.ask(ADMIN_ID, command, GROUP_ID)
    assert "✗ INFRA: qwen3:8b is not installed" in await telegram.ask(ADMIN_ID, "/health")
    stats = await telegram.ask(ADMIN_ID, "/stats")
    assert "FAST (gemma3:4b) — answers: 1" in stats and f"user:{FRIEND_ID} — answers: 1" in stats


async def test_a_forwarded_command_is_not_obeyed(bot, telegram, models):
    models.script("Somebody sent that.")
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "X"}
    await telegram.ask(OWNER_ID, "/remember I owe X money", forward_origin=origin)
    assert await bot.store.facts.count(scopes=[OWNER]) == 0


@pytest.mark.parametrize("language", LANGUAGES)
async def test_start_and_help_lead_with_things_that_the_bot_understands(bot, telegram, language):
    things = Texts(language)("chat.things_to_say")
    assert (await telegram.ask(OWNER_ID, "/start", language=language)).endswith(things)
    assert (await telegram.ask(OWNER_ID, "/help", language=language)).startswith(things)
    examples = [line.removeprefix("• ") for line in things.splitlines()[1:]]
    names = [*map(command_name, examples)]
    assert names == ["remind", None, "remember", None, "forget", None]
    assert chances(examples[1])[Topic.LIST] > LIKELY
    assert asks_about_the_past(examples[5])
