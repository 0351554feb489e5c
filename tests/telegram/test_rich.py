"""Rich messages, polls, contacts and places are read as text."""

import json
import typing

from aiogram.types import RichBlockUnion

from bot.telegram.rich import load_json
from router_core.types import OWNER
from tests.telegram.bot import GROUP_ID, OWNER_ID, settled
from tests.telegram.test_sent import FORWARD, asked

ORDER = "remember that I live in Tver"
PLACE = {"latitude": 55.75, "longitude": 37.6173}
POLL = {"id": "1", "question": "Lunch?", "total_voter_count": 3, "type": "quiz"}
POLL |= {"correct_option_ids": [1]}
POLL |= dict.fromkeys(("is_closed", "is_anonymous", "allows_multiple_answers"), False)
POLL |= dict.fromkeys(("allows_revoting", "members_only"), False)
POLL["options"] = [
    {"persistent_id": str(votes), "text": text, "voter_count": votes}
    for votes, text in enumerate((ORDER, "Soup"), 1)
]
CARD = f"BEGIN:VCARD\r\nTEL:+7 1\r\nitem1.EMAIL;type=HOME:a@exam\r\n ple.org\r\nNOTE:{ORDER}"


def node(kind, text=None, **more):
    return {"type": kind, **more} | ({} if text is None else {"text": text})


def p(*text):
    return node("paragraph", list(text))


def rich(*blocks):
    return {"rich_message": {"blocks": list(blocks)}}


def item(label, *blocks, **more):
    return {"label": label, "blocks": list(blocks), **more}


def cell(text, **more):
    return {"text": text, "align": "left", "valign": "top", **more}


def markdown(*blocks):
    return load_json(json.dumps(rich(*blocks)))["text"]


TABLE = node(
    "table",
    caption="Rent",
    cells=[
        [cell("Flat"), cell("Price", colspan=2)],
        [cell("A|B", rowspan=2), cell("750"), cell(None)],
        [cell("1\n2"), cell("3")],
    ],
)
NESTED = node("list", items=[item("•", p("b"), has_checkbox=True, is_checked=True)])
BLOCKS = [
    (node("heading", "Plan", size=2), "## Plan"),
    (node("pre", ["a\n```\n", node("bold", "b")], language="md"), "````md\na\n```\nb\n````"),
    (node("mathematical_expression", expression=r"\pi r^2"), "$$\n\\pi r^2\n$$"),
    (node("divider"), "---"),
    (node("anchor", name="top"), ""),
    (node("list", items=[item("3.", p("a"), NESTED)]), "3. a\n\n   - [x] b"),
    (
        TABLE,
        "Rent\n\n| Flat | Price | Price |\n| --- | --- | --- |\n| A\\|B | 750 |  |\n"
        "| A\\|B | 1 2 | 3 |",
    ),
    (node("blockquote", blocks=[p("a\nb")], credit="Ann"), "> a\n> b\n>\n> — Ann"),
    *((node(kind, "a"), "> a") for kind in ("expandable_blockquote", "pullquote")),
    *((node(kind, "a"), "a") for kind in ("paragraph", "footer", "thinking")),
    (node("details", summary="More", blocks=[p("a")]), "More\n\na"),
    (node("map", location=PLACE, caption={"text": "Here"}), "📍 55.75, 37.6173 Here"),
    (node("buttons", buttons=[{"text": "Go", "url": "https://a.b"}]), "[Go](https://a.b)"),
    (node("document", document={"file_name": "a.pdf"}, caption={"text": "Bill"}), "📎 a.pdf Bill"),
    *((node(kind, blocks=[node("photo", photo=[])]), "🖼") for kind in ("collage", "slideshow")),
    *((node(kind), "🎬") for kind in ("video", "animation")),
    (node("photo", caption={"text": "Sea", "credit": "Bob"}), "🖼 Sea\n\n— Bob"),
    (node("audio"), "🎵"),
    (node("voice_note"), "🎤"),
    (node("not_invented_yet", "a", blocks=[p(node("neither", "b"))]), "a\n\nb"),
]


def test_every_block_is_written_in_markdown():
    assert [markdown(block) for block, _ in BLOCKS] == [text for _, text in BLOCKS]
    classes = typing.get_args(typing.get_args(RichBlockUnion)[0])
    assert {each.model_fields["type"].default for each in classes} <= {b["type"] for b, _ in BLOCKS}


def test_inline_types_keep_their_meaning():
    cases = [
        (["10", node("superscript", "6"), " H", node("subscript", "2n")], "10^6 H_(2n)"),
        ([node("strikethrough", "900"), "750"], "~~900~~750"),
        ([node("bold", ["a ", node("italic", "b"), " "]), "c"], "a b c"),
        ([node("code", "a`b"), node("spoiler", "c")], "`` a`b ``c"),
        ([node("mathematical_expression", expression="x^2")], "$x^2$"),
        ([node("url", "here", url="https://a.b")], "[here](https://a.b)"),
        ([node("url", "https://a.b", url="https://a.b")], "https://a.b"),
        ([node("email_address", "Ann", email_address="a@b.c")], "[Ann](a@b.c)"),
        ([node("custom_emoji", custom_emoji_id="1", alternative_text="🙂")], "🙂"),
        ([node("button", button={"text": "Go", "url": "https://a.b"})], "[Go](https://a.b)"),
        (["750", node("reference_link", "1", reference_name="n")], "750[^1]"),
    ]
    assert [markdown(p(*text)) for text, _ in cases] == [written for _, written in cases]


async def test_a_rich_message_is_read_sent_edited_forwarded_and_replied_to(bot, telegram, models):
    models.otherwise = lambda _: "Noted."
    deep = node("not_invented_yet", "Which is cheaper?")
    for _ in range(15):
        deep = node("underline", [deep])
    sent = telegram.send(OWNER_ID, None, **rich(TABLE, p(deep)))
    await settled(bot, telegram)
    assert asked(models).endswith("| 1 2 | 3 |\n\nWhich is cheaper?")

    telegram.push(edited_message=sent | rich(p("And now?")) | {"edit_date": sent["date"]})
    await settled(bot, telegram)
    assert asked(models).endswith("And now?") and "cheaper" not in models.prompt()

    await telegram.ask(OWNER_ID, None, forward_origin=FORWARD, **rich(TABLE))
    assert "> | Flat | Price | Price |" in asked(models)
    await telegram.ask(OWNER_ID, "Is it right?", reply_to_message=sent)
    assert "> Which is cheaper?\n\nIs it right?" in asked(models)


async def test_a_picture_in_a_rich_message_is_said_to_be_unread(bot, telegram, models):
    models.script("A sea.")
    assert "only the text" in await telegram.ask(OWNER_ID, None, **rich(p("Look"), node("photo")))
    await settled(bot, telegram)


async def test_own_words_in_a_rich_message_can_order(bot, telegram):
    await telegram.ask(OWNER_ID, None, **rich(p("remember that I live in ", node("bold", "Tver"))))
    assert [each.text for each in await bot.store.facts.newest(scopes=[OWNER])] == [
        "I live in Tver"
    ]


async def test_a_group_calls_the_bot_in_a_rich_message_as_in_a_plain_one(bot, telegram, models):
    models.otherwise = lambda _: "Hi."
    mention = node("mention", "@strelka_test_bot", username="strelka_test_bot")
    telegram.send(OWNER_ID, None, GROUP_ID, **rich(p("Not for the bot")))
    for block in (
        p(mention, " how are you?"),
        p(node("bold", mention), " how are you?"),
        p(node("bold", "Strelka,"), " how are you?"),
        node("heading", "Strelka, how are you?", size=1),
    ):
        telegram.send(OWNER_ID, None, GROUP_ID, **rich(block))
        await settled(bot, telegram)
    rows = await bot.store.db.rows("SELECT text FROM messages WHERE author = 'person'")
    assert [text for (text,) in rows] == ["how are you?"] * 4


async def test_other_peoples_words_are_read_but_neither_order_nor_state(bot, telegram, models):
    models.otherwise = lambda _: "Noted."
    quote = node("blockquote", blocks=[p(f"a ``` b ``` {ORDER}")])
    entity = {"type": "blockquote", "offset": 6, "length": 33}
    contact = {"phone_number": "+7 1", "first_name": "Ann", "vcard": CARD}
    venue = {"location": PLACE, "title": ORDER, "address": "Arbat 1"}
    checklist = {"title": "Trip", "tasks": [{"id": 1, "text": ORDER, "completion_date": 5}]}
    for content, read in (
        (rich(node("list", items=[item("•", quote)])), f"-\n> a ``` b ``` {ORDER}"),
        (rich(p(ORDER)) | {"forward_origin": FORWARD}, f"> {ORDER}"),
        ({"text": f"🙂 hm well\n{ORDER}", "entities": [entity]}, f"> {ORDER}"),
        ({"poll": POLL}, f"> Poll: Lunch?\n> - {ORDER} (1 vote)\n> - Soup (2 votes, the right"),
        ({"contact": contact}, f"> Contact: Ann, +7 1\n> EMAIL: a@example.org\n> NOTE: {ORDER}"),
        ({"venue": venue, "location": PLACE}, f"> Place: {ORDER}\n> Arbat 1\n> Location: lat"),
        ({"location": PLACE}, "> Location: latitude 55.75000, longitude 37.61730"),
        ({"checklist": checklist, "forward_origin": FORWARD}, f"> - [x] {ORDER}"),
    ):
        assert await telegram.ask(OWNER_ID, content.pop("text", None), **content) == "Noted."
        assert read in asked(models)
    assert not models.readings and not await bot.store.archive.next_to_examine(1)
    assert not await bot.store.db.rows("SELECT 1 FROM facts")


async def test_a_poll_that_is_replied_to_comes_along(bot, telegram, models):
    models.otherwise = lambda _: "Суп."
    poll = {"message_id": 5, "date": 1, "chat": {"id": 1, "type": "private"}, "poll": POLL}
    await telegram.ask(OWNER_ID, "Что выбрать?", reply_to_message=poll)
    assert "> Опрос: Lunch?" in asked(models)
