from router_core.types import FAST
from tests.doubles.ollama import GB, Answer
from tests.doubles.server import until
from tests.helpers import EVERYDAY, PROOF
from tests.telegram.bot import FRIEND_ID, OWNER_ID, running_bot, settled


def drafts(telegram, chat):
    calls = telegram.called("sendMessageDraft")
    return [call.fields["text"] for call in calls if call.fields["chat_id"] == chat]


async def test_a_waiting_person_sees_why(bot, telegram, models):
    models.thinkers = {"qwen3.5:9b"}
    first, second = Answer(thinking="hm", end="hang"), Answer(end="hang")
    models.script(first, "It follows.", second, "Paris.")
    telegram.send(OWNER_ID, PROOF)
    await until(lambda: "💭 Thinking…" in drafts(telegram, OWNER_ID))
    telegram.send(FRIEND_ID, EVERYDAY, language="ru")
    await until(lambda: "⏳ Ваше место в очереди: 1" in drafts(telegram, FRIEND_ID))

    first.release.set()
    await until(lambda: "⏳ Загружаю модель gemma3:4b…" in drafts(telegram, FRIEND_ID))
    second.release.set()
    await settled(bot, telegram)

    assert telegram.texts(OWNER_ID) == ["It follows."]


async def test_health_shows_a_spill_swaps_and_speeds(bot, telegram, models):
    models.durations = {"gemma3:4b": (4, 0.02)}
    models.script("It is Paris, of course.")
    await telegram.ask(OWNER_ID, EVERYDAY)
    models.loaded = {"gemma3:4b": int(0.7 * GB)}

    health = await telegram.ask(OWNER_ID, "/health")

    for part in ("30% of it runs on the CPU", "Loads in 4.0 s", "Writes 50 tokens/s", "1 of 1"):
        assert part in health


async def test_stats_come_with_a_chart(bot, telegram, models):
    models.script("Paris.")
    await telegram.ask(OWNER_ID, EVERYDAY)
    await telegram.ask(OWNER_ID, "/stats")
    await settled(bot, telegram)
    [photo] = telegram.called("sendPhoto")
    assert any(str(value).startswith("b'\\x89PNG") for value in photo.fields.values())


async def test_an_admin_pulls_a_model_and_gives_it_to_a_role(telegram, models, configure):
    models.library, models.otherwise = {"new:1b": GB, "embed": GB}, lambda _: "Paris."
    async with running_bot(telegram) as bot:
        assert "admins only" in await telegram.ask(FRIEND_ID, "/models pull new:1b")
        for command, reply in (
            ("/models FAST new:1b", "does not have"),
            ("/models pull absent", "was not downloaded"),
            ("/models pull big:cloud", "in the cloud"),
            ("/models pull --insecure", "/models pull NAME"),
            ("/models pull embed", "embed is downloaded"),
            ("/models FAST embed", "cannot chat"),
            ("/models pull new:1b", "new:1b, 1.0 GB"),
        ):
            assert reply in await telegram.ask(OWNER_ID, command)
        menu = telegram.chats[OWNER_ID][-1]
        for label in ("Change FAST", "new:1b"):
            telegram.press(OWNER_ID, menu, label)
            await settled(bot, telegram)
        await telegram.ask(OWNER_ID, EVERYDAY)
        assert models.models_asked == ["new:1b"]

    async with running_bot(telegram) as bot:
        assert bot.pool.roles[FAST].model == "new:1b"
    configure(model_fast="qwen3:8b")
    async with running_bot(telegram) as bot:
        assert bot.pool.roles[FAST].model == "qwen3:8b"


async def test_a_pull_that_needs_a_newer_ollama_says_so(bot, telegram, models):
    models.too_new = {"new:1b"}
    for language, reply in (("en", "needs a newer Ollama"), ("ru", "нужна более новая Ollama")):
        assert reply in await telegram.ask(OWNER_ID, "/models pull new:1b", language=language)


async def test_a_pull_shows_its_progress(bot, telegram, models):
    models.library, models.pull_pause = {"new:1b": GB}, 0.3
    await telegram.ask(OWNER_ID, "/models pull new:1b")
    assert "⬇ new:1b ████████████ 100%" in drafts(telegram, OWNER_ID)
