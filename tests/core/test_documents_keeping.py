"""A file that was sent stays until its owner removes it, and in a group it is its author's."""

from dataclasses import replace
from datetime import timedelta

import pytest

from bot.commands import Call, respond
from bot.commands.documents import docs, receive
from bot.jobs.scheduled import apply_retention, prune_sessions
from bot.locales import Texts
from router_core.store.database import stamp
from router_core.types import OWNER, ChatContext, TurnRequest, utc_now
from tests.core.test_documents import call, names, press, quoted, send
from tests.doubles.files import docx, pdf
from tests.helpers import HOME, stored_bytes

CHAT = "chat:-5"


async def age(app, days):
    then = [stamp(utc_now() - timedelta(days))]
    await app.store.db.write("UPDATE sessions SET last_active_at = ?", then)
    await app.store.db.write("UPDATE documents SET added_at = ?", then)


async def test_an_attachment_outlives_its_session_and_can_be_used_again_or_removed(app):
    await send(app, "sent.txt", "quokka")
    await age(app, 9000)
    await prune_sessions(app)
    await apply_retention(app)
    assert await names(app) == ["sent.txt"] and not await quoted(app, "What is it?")
    assert await quoted(app, "Show sent.txt") == "quokka"

    before = utc_now() - timedelta(seconds=1)
    await press(app, await docs(call(app)), "Use 1")
    assert await quoted(app, "What is it?", attached_since=before) == "quokka"

    await app.store.sessions.close(HOME, utc_now())
    await press(app, await press(app, await docs(call(app)), "Remove 1"), "Remove")
    assert b"quokka" not in stored_bytes(app)


@pytest.fixture
def a_month(configure):
    configure(retention_days=30)


async def test_the_retention_period_ends_an_attachment_but_no_kept_file(a_month, app):
    await send(app, "kept.txt", "Stays", "keep")
    await send(app, "old.txt", "quokka")
    await age(app, 31)
    await send(app, "new.txt", "Recent")
    await apply_retention(app)
    assert await names(app) == ["new.txt", "kept.txt"] and b"quokka" not in stored_bytes(app)


async def test_a_replaced_attachment_stays_and_the_same_file_is_stored_once(app):
    await send(app, "a.yml", "Old")
    assert "/docs" in (await send(app, "a.yml", "New")).text
    assert await quoted(app, "Show a.yml") == "New"

    assert "replaces" in (await press(app, await docs(call(app)), "Use 2")).text
    assert await quoted(app, "Show a.yml") == "Old"
    for _ in range(2):
        await send(app, "a.yml", "New")
    assert await quoted(app, "Show a.yml") == "New" and await names(app) == ["a.yml"] * 2


async def test_a_document_is_removed_only_within_its_scopes(app):
    await send(app, "a.yml", "Old")
    [document] = await app.store.documents.outside_folders(scopes=[OWNER])
    for scope, left in ((CHAT, ["a.yml"]), (OWNER, [])):
        await app.store.documents.remove(document, scopes=[scope])
        assert await names(app) == left


async def test_a_picture_outlasts_the_next_one_and_is_stored_once(app):
    session = await app.store.sessions.open(HOME, utc_now())
    for image in (b"first", b"second", b"second"):
        await app.store.archive.keep_question(session, TurnRequest(HOME, "What?", images=(image,)))
    assert await app.store.images.of(session, 1) == (b"first",)
    assert await app.store.images.of_last_question(session) == (b"second",)
    assert len(await app.store.db.rows("SELECT 1 FROM images")) == 2


@pytest.fixture
def group(app):
    """Its author, another member and an admin."""
    places = (
        ChatContext("telegram", "-5", f"user:{number}", CHAT, (CHAT,)) for number in (1, 2, 3)
    )
    return [
        Call(
            use_cases=app.use_cases,
            chat=place,
            say=Texts(),
            zone=app.settings.timezone,
            is_admin=place.person == "user:3",
        )
        for place in places
    ]


async def run(member, argument):
    return (await respond(f"/docs {argument}", member)).text


async def stored(app):
    found = await app.store.documents.outside_folders(scopes=[CHAT])
    return [(each.name, each.author, bool(each.kept)) for each in reversed(found)]


@pytest.mark.parametrize("action", ["remove d1", "remove d1 yes", "keep d1", "use d1"])
async def test_only_its_author_or_an_admin_changes_a_document(app, group, action):
    author, other, _ = group
    await receive(author, "a.yml", b"Mine")
    await receive(replace(other, argument="keep"), "a.yml", b"Mine")  # as a reply to it does

    assert "Only whoever sent" in await run(other, action)
    assert await stored(app) == [("a.yml", "user:1", False)]
    assert "Only whoever sent" not in await run(author, action)


async def test_an_older_document_is_left_to_admins(app, group):
    author, _, admin = group
    await receive(author, "a.yml", b"Mine")
    await app.store.db.write("UPDATE documents SET author = NULL")
    assert "Only whoever sent" in await run(author, "remove d1 yes")
    assert "Removed" in await run(admin, "remove d1 yes")


@pytest.mark.parametrize("argument", ["", "keep"])
async def test_another_members_file_of_the_same_name_gets_a_number(app, group, argument):
    author, other, _ = group
    await receive(replace(author, argument=argument), "a.yml", b"Mine")
    for content in (b"Draft", b"Theirs"):
        assert (await receive(other, "a.yml", content))[1] == "a-2.yml"
    assert await quoted(app, "Show a.yml", author.chat) == "Mine"
    assert await quoted(app, "Show a-2.yml", author.chat) == "Theirs"


async def test_keeping_replaces_no_other_members_file(app, group):
    author, other, _ = group
    await receive(replace(other, chat=replace(other.chat, session_id="-5:7")), "a.yml", b"Theirs")
    await receive(replace(author, argument="keep"), "a.yml", b"Mine")
    await run(other, "keep d1 replace")
    assert await stored(app) == [("a-2.yml", "user:2", True), ("a.yml", "user:1", True)]


KEY = "\n".join(["-----BEGIN OPENSSH PRIVATE KEY-----", *["quokka" * 11] * 30, "-----END KEY-----"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("wg0.conf", f"[Interface]\nPrivateKey = {'quokka' * 7}a=\nPort = 51820"),
        ("key.txt", f"{KEY}\nPort = 51820"),
        (
            "key.asc",
            KEY.replace("\n", f"\nComment: {'AB' * 20}\nComment: Ann\n", 1) + "\nPort = 51820",
        ),
        ("key.docx", docx(*KEY.splitlines(), "Port = 51820")),
        ("key.pdf", pdf(f"{KEY}\nPort = 51820")),
    ],
    ids=["wireguard", "pem", "pgp", "word", "pdf"],
)
async def test_a_private_key_in_a_sent_file_is_not_stored(app, name, content):
    assert "private key" in (await send(app, name, content)).text
    assert "Port = 51820" in await quoted(app, f"Show {name}")
    assert b"quokka" not in stored_bytes(app)
