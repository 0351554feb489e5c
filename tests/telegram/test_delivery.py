from itertools import pairwise

import pytest

from bot.telegram import preview
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.doubles.telegram import later
from tests.helpers import EVERYDAY, PROOF
from tests.telegram.bot import FRIEND_ID, GROUP_ID, OWNER_ID, PACE, settled

STORY = " ".join(f"Word{n}" for n in range(60))
MENTION = "@strelka_test_bot"


async def test_a_private_answer_streams_as_drafts_and_arrives_once(bot, telegram, models):
    models.script(Answer(STORY, delay=0.004))

    assert await telegram.ask(OWNER_ID, EVERYDAY) == STORY
    await settled(bot, telegram)

    drafts = telegram.called("sendMessageDraft")
    assert len(drafts) > 2 and len({draft.fields["draft_id"] for draft in drafts}) == 1
    assert all(STORY.startswith(draft.fields["text"]) for draft in drafts)
    [sent] = telegram.called("sendMessage")
    assert drafts[-1].at < sent.at
    assert sent.fields["link_preview_options"]["is_disabled"] and "parse_mode" not in sent.fields


async def test_a_group_answer_streams_as_paced_edits(bot, telegram, models):
    models.script(Answer(STORY, delay=0.006))

    telegram.send(FRIEND_ID, f"{MENTION} {EVERYDAY}", GROUP_ID)
    await settled(bot, telegram)

    assert telegram.texts(GROUP_ID) == [STORY]
    assert telegram.called("sendMessageDraft") == []
    *previews, _ = telegram.called("sendMessage") + telegram.called("editMessageText")
    assert len(previews) > 2
    assert all(after.at - before.at >= PACE.group for before, after in pairwise(previews))
    assert MENTION not in models.prompt()


async def test_a_full_preview_is_not_rendered_again(bot, telegram, models, monkeypatch):
    def render(text):
        rendered.append(text)
        return real(text)

    rendered, real = [], preview.from_markdown
    monkeypatch.setattr(preview, "from_markdown", render)
    monkeypatch.setattr(preview, "_RENDERED_CHARS", 20)
    models.script(Answer(STORY, delay=0.006))

    telegram.send(FRIEND_ID, f"{MENTION} {EVERYDAY}", GROUP_ID)
    await settled(bot, telegram)

    assert telegram.texts(GROUP_ID) == [STORY]
    assert rendered and len(rendered) == len(set(rendered))


async def test_edits_take_over_where_drafts_are_refused(bot, telegram, models):
    telegram.fail("sendMessageDraft", 400, "Bad Request: TEXTDRAFT_PEER_INVALID")
    models.script(*[Answer(STORY, delay=0.002)] * 2)

    telegram.send(OWNER_ID, EVERYDAY)
    telegram.send(OWNER_ID, "Tell me a story", date=later())
    await settled(bot, telegram)

    assert telegram.texts(OWNER_ID) == [STORY, STORY]
    assert len(telegram.called("sendMessageDraft")) == 1 and telegram.called("editMessageText")


async def test_markdown_arrives_as_formatting_and_loses_nothing(bot, telegram, models):
    models.script("**Use** List<int>, 2*3*4 and a_b_c:\n```java\nint x = 1;")

    assert await telegram.ask(OWNER_ID, PROOF) == "Use List<int>, 2*3*4 and a_b_c:\nint x = 1;"
    assert [each["type"] for each in telegram.chats[OWNER_ID][0]["entities"]] == ["bold", "pre"]


@pytest.mark.parametrize("chat", [OWNER_ID, GROUP_ID])
async def test_a_long_answer_arrives_whole_once_and_in_order_despite_429(
    bot, telegram, models, chat
):
    prose = [f"Paragraph {n} of the answer." for n in range(200)]
    code = [f"    value_{n} = {n}" for n in range(300)]
    models.script("\n\n".join(prose) + "\n\n```\n" + "\n".join(code) + "\n```\n\nDone.", "Paris.")
    telegram.fail("sendMessage", 429, "Too Many Requests: retry after 1", retry_after=1)

    telegram.send(OWNER_ID, f"{MENTION} {PROOF}", chat)
    telegram.send(OWNER_ID, f"{MENTION} {EVERYDAY}", chat, date=later())
    await settled(bot, telegram)

    lines = [line for text in telegram.texts(chat) for line in text.split("\n") if line]
    assert lines == [*prose, *code, "Done.", "Paris."]
    in_code = [
        message["text"][each["offset"] :][: each["length"]]
        for message in telegram.chats[chat]
        for each in message.get("entities") or []
    ]
    assert "\n".join(in_code).split("\n") == code
    refused = telegram.called("sendMessage")[0]
    after = [call for call in telegram.calls if call.at > refused.at and "text" in call.fields]
    assert after[0].at - refused.at >= 1


async def test_refused_formatting_falls_back_to_plain_text(bot, telegram, models):
    telegram.fail("sendMessage", 400, "Bad Request: ENTITIES_TOO_LONG")
    models.script("It is **Paris**.")
    assert await telegram.ask(OWNER_ID, EVERYDAY) == "It is Paris."


async def test_an_answer_waits_out_a_telegram_outage(bot, telegram, models):
    telegram.fail("sendMessage", 502, "Bad Gateway")
    models.script("Paris.")
    assert await telegram.ask(OWNER_ID, EVERYDAY) == "Paris."


async def test_an_answer_whose_preview_was_deleted_still_arrives(bot, telegram, models):
    answer = Answer("It is Paris.", end="hang", delay=0.01)
    models.script(answer)
    telegram.send(OWNER_ID, f"{MENTION} {EVERYDAY}", GROUP_ID)
    await until(lambda: telegram.chats[GROUP_ID])
    telegram.chats[GROUP_ID].clear()
    answer.release.set()
    await settled(bot, telegram)
    assert telegram.texts(GROUP_ID) == ["It is Paris."]


async def test_the_person_sees_smart_take_over(bot, telegram, models):
    smart = Answer("Paris.", end="hang")
    models.script("I don't know.", smart)
    telegram.send(OWNER_ID, EVERYDAY)

    await until(
        lambda: any("SMART takes over" in call.fields.get("text", "") for call in telegram.calls)
    )
    smart.release.set()
    await settled(bot, telegram)

    assert telegram.texts(OWNER_ID) == [
        "Paris.\n\n⤴ SMART took over: the first model did not know."
    ]


async def test_ollama_down_is_explained_and_retry_answers_when_it_is_back(bot, telegram, models):
    models.script("Hello.")
    await telegram.ask(OWNER_ID, "Hello")  # or it would still be waiting for Ollama to start
    await models.stop()
    assert "(Ollama) не отвечает" in await telegram.ask(OWNER_ID, EVERYDAY, language="ru")

    await models.start()
    models.script("Paris.")
    assert await telegram.ask(OWNER_ID, "/retry") == "Paris."
    assert models.prompt().endswith(EVERYDAY)


async def test_a_missing_model_is_named_with_its_remedy(bot, telegram, models):
    installed, models.models = models.models, {}
    models.script("Paris.")
    assert "ollama pull qwen3.5:9b" in await telegram.ask(OWNER_ID, PROOF)
    models.models = installed
    assert await telegram.ask(OWNER_ID, EVERYDAY) == "Paris."


async def test_a_partial_answer_is_marked_outside_its_open_code_block(bot, telegram, models):
    models.script(Answer("Run:\n```sh\nls -", end="drop"))

    text = await telegram.ask(OWNER_ID, EVERYDAY)

    assert text.startswith("Run:\nls -\n\n⚠ This answer is partial")
    code, note = telegram.chats[OWNER_ID][0]["entities"]
    assert (code["length"], note["type"]) == (len("ls -"), "italic")
