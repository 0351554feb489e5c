import asyncio
import shutil
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.app import open_app
from bot.commands import Call, respond
from bot.commands.documents import docs, receive
from bot.locales import Texts
from router_core.documents import folders
from router_core.inference.embedder import LazyVector
from router_core.prompt.tokens import TokenScale
from router_core.retrieval import calibration
from router_core.settings import load_settings
from router_core.store import document_writer
from router_core.types import FAST, GLOBAL, OWNER, Exchange, utc_now
from router_core.types.files import Refusal
from tests.doubles.files import pdf, scanned_pdf
from tests.helpers import GUEST, HOME, stored_bytes

LEASE = pdf("Договор аренды квартиры.", "Депозит составляет 45000 рублей.", "Замок менять нельзя.")
SERVER = "# Proxmox\nProxmox listens on port 8006.\n# Backups\nRestic copies the photos at 02:40."
ELSEWHERE = replace(HOME, session_id="another")


def call(app, argument="", place=HOME, language="en"):
    return Call(
        use_cases=app.use_cases,
        chat=place,
        say=Texts(language),
        zone=app.settings.timezone,
        is_admin=place is not GUEST,
        argument=argument,
    )


async def send(app, name, content, argument="", place=HOME):
    data = content if isinstance(content, bytes) else content.encode()
    reply, is_read = await receive(call(app, argument, place), name, data)
    assert is_read, reply.text
    return reply


async def press(app, reply, label, place=HOME):
    [command] = [each.command for row in reply.buttons for each in row if each.label == label]
    return await respond(command, call(app, "", place))


async def retrieve(
    app, question, place=HOME, *, attached_since=..., in_use=(), earlier_question="", tokens=1500
):
    """By default, long after anything was attached."""
    session = await app.store.sessions.open(place, utc_now())
    at = utc_now() if attached_since is ... else attached_since
    last = Exchange(1, at, FAST, earlier_question, "", document_ids=in_use)
    found = await app.library.retrieve(
        question,
        LazyVector(app.embedder, question),
        scopes=place.readable,
        session_id=session.id,
        earlier=[last] if at else [],
        follows=True,
        is_thanks=False,
        tokens=tokens,
    )
    return found.documents


async def quoted(app, question, place=HOME, **more):
    return "\n".join(passage.text for passage in await retrieve(app, question, place, **more))


def manual(**special):
    filler = "Keep the unit dry and level, and wipe it with a soft cloth. " * 9
    return pdf(*(special.get(f"p{page}", f"Part {page}. {filler}") for page in range(1, 41)))


async def test_a_fresh_attachment_comes_whole_whatever_is_asked(app):
    reply = await send(app, "lease.pdf", LEASE)
    assert reply.text == "I have read lease.pdf: 3 pages. Ask me about it."

    found = await retrieve(app, "Is this fair?", attached_since=None)

    assert [(p.citation.page, p.position, p.document.total) for p in found] == [
        (page, page - 1, 3) for page in (1, 2, 3)
    ]
    assert await retrieve(app, "Is this fair?") == ()


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("What is wrong in Lease.PDF?", "lease.pdf"),
        ("Что важного в файле lease?", "lease.pdf"),
        ("Anything odd in that file?", "server.md"),
        ("Что ещё есть в документе?", "server.md"),
        ("Should I lease a car?", None),
        ("Что написано в документации Python?", None),
    ],
)
async def test_a_question_may_name_a_document_or_point_at_the_latest(app, question, name):
    await send(app, "lease.pdf", LEASE)
    await send(app, "server.md", SERVER)
    assert {p.citation.name for p in await retrieve(app, question)} == {name} - {None}


async def test_a_long_document_gives_its_best_passages_or_an_even_spread(app):
    await send(app, "manual.pdf", manual(p27="Descale the boiler monthly with citric acid."))

    found = await retrieve(app, "How do I descale it?", attached_since=None, tokens=600)
    assert found[0].citation.page == 27
    assert sum(TokenScale().count(passage.text) for passage in found) <= 600

    follow_up = {"in_use": [found[0].citation.document_id], "earlier_question": "How to descale?"}
    assert (await retrieve(app, "And why?", **follow_up))[0].citation.page == 27

    pages = sorted(p.citation.page for p in await retrieve(app, "Summarise the document"))
    assert (pages[0], pages[-1]) == (1, 40)
    assert {(page - 1) // 10 for page in pages} == {0, 1, 2, 3}


async def test_a_long_log_keeps_each_kind_of_error_its_start_and_its_end(app):
    rows = [f"12:00:{n % 60:02} INFO request {n} served, 0 errors" for n in range(3000)]
    rows[500:1500] = (f"12:01:00 ERROR upstream 10.0.0.{n} timed out" for n in range(1000))
    rows[2000:2002] = "12:02:00 FATAL pool tank is suspended", "    at zfs.c:12"
    await send(app, "out.txt", "\n".join(rows))

    found = await retrieve(app, "Что тут не так?", attached_since=None, tokens=1000)

    assert [(p.citation.line, p.text) for p in found[:2]] == [
        (2001, f"{rows[2000]}\n{rows[2001]}"),
        (501, rows[500]),
    ]
    assert found[2].text.startswith(rows[0]) and found[3].text.endswith(rows[-1])


async def test_the_knowledge_base_speaks_only_on_its_subjects(app):
    await send(app, "аренда.pdf", LEASE, "keep")
    await send(app, "server.md", SERVER, "keep")
    await send(app, "diary.txt", "Good morning! Thanks to Anna for the cheese from France.", "keep")

    for question, place in {
        "Какой размер депозита за аренду?": 2,
        "Можно ли нам менять замки?": 3,
        "На каком порту у меня проксмокс?": "Proxmox",
        "When are my photos backed up by restic?": "Backups",
    }.items():
        citation = (await retrieve(app, question, ELSEWHERE))[0].citation
        assert (citation.page or citation.heading) == place
    for question in ("Good morning!", "thanks", "What is the capital of France?", 'a" OR *', ""):
        assert await retrieve(app, question, ELSEWHERE) == ()


async def test_another_note_is_found_when_the_talk_moves_on(app):
    await send(app, "server.md", SERVER, "keep", ELSEWHERE)
    await send(app, "manual.pdf", manual())
    assert "8006" in await quoted(app, "Which port is my Proxmox on?", attached_since=None)


async def test_an_attachment_is_quoted_unasked_elsewhere_once_kept_and_always_in_its_scope(app):
    receipt, question = await send(app, "server.md", SERVER), "Which port is Proxmox on?"
    [passage] = await retrieve(app, question)
    assert await retrieve(app, question, ELSEWHERE) == ()
    assert "no longer here" in (await press(app, receipt, "Keep in the knowledge base", GUEST)).text

    await press(app, receipt, "Keep in the knowledge base")

    assert await retrieve(app, question, ELSEWHERE) == (passage,)
    await send(app, "own.txt", "Something else", place=GUEST)
    in_use = [passage.citation.document_id]
    assert await retrieve(app, f"{question} See server.md", GUEST, in_use=in_use) == ()


async def names(app):
    return [each.name for each in await app.store.documents.outside_folders(scopes=[OWNER])]


async def test_an_attachment_hides_a_kept_file_only_in_its_conversation(app):
    await send(app, "a.yml", "Old", "keep", ELSEWHERE)
    [old] = await retrieve(app, "Show a.yml")
    await send(app, "a.yml", "Draft")
    assert "replaces" in (await send(app, "a.yml", "New")).text
    assert await quoted(app, "Show a.yml", in_use=[old.citation.document_id]) == "New"
    assert await quoted(app, "Show a.yml", ELSEWHERE) == "Old"


@pytest.mark.parametrize("argument", ["", "keep"])
@pytest.mark.parametrize(
    ("choice", "kept"),
    [("Replace", {"a.yml": "New"}), ("Keep both", {"a-2.yml": "New", "a.yml": "Old"})],
)
async def test_keeping_under_a_taken_name_asks(app, argument, choice, kept):
    await send(app, "a.yml", "Old", "keep")
    reply = await send(app, "a.yml", "New", argument)
    question = reply if argument else await press(app, reply, "Keep in the knowledge base")
    for _ in range(2):
        await press(app, question, choice)
    assert not (await send(app, "a.yml", "New", argument)).buttons
    assert await quoted(app, "And this?", attached_since=None) in ("New", "New\nOld")

    await send(app, "a.yml", "Old")  # as a reply to the first file's message does

    await app.store.retention.delete_before(utc_now() + timedelta(1))
    assert {n: await quoted(app, f"Show {n}", ELSEWHERE) for n in await names(app)} == kept


async def test_the_same_file_kept_from_two_conversations_is_kept_once(app):
    receipt = await send(app, "a.yml", "Same")
    await send(app, "a.yml", "Same", "keep", ELSEWHERE)
    assert "is in the knowledge" in (await press(app, receipt, "Keep in the knowledge base")).text
    assert await names(app) == ["a.yml"]


async def test_add_says_how(app):
    assert "strelka docs add PATH" in (await docs(call(app, "add ~/Notes"))).text


@pytest.mark.parametrize("end", ["finished", "cancelled", "erased", "crashed"])
async def test_a_long_document_lets_others_in_and_is_whole_or_absent(app, monkeypatch, end):
    monkeypatch.setattr(document_writer, "_BATCH", 2)
    store, data = app.store.documents, b"quokka " * 4000

    async def passages():
        return (await store._db.rows("SELECT count(*) FROM passages"))[0][0]

    sending = asyncio.create_task(receive(call(app), "long.txt", data))
    while not await passages():
        pass
    await app.store.retention.delete_before(utc_now())
    assert await names(app) == [] and await retrieve(app, "Show long.txt") == ()
    assert 0 < await passages() < 40

    if end == "finished":
        assert (await sending)[1] and await passages() == 40 and await names(app) == ["long.txt"]
        return
    if end == "erased":
        await app.store.user_data.erase(scopes=[OWNER])
        assert not (await sending)[1]
    else:
        with monkeypatch.context() as dying:
            if end == "crashed":
                dying.setattr(document_writer, "DROP", "SELECT 1 FROM documents")
            sending.cancel()
            await asyncio.wait([sending])
        if end == "crashed":
            assert await passages()
            await store.writer.sweep(utc_now() + timedelta(minutes=3))
    assert not await passages() and b"quokka" not in stored_bytes(app)


async def test_scans_are_explained(app):
    reply, is_read = await receive(call(app, language="ru"), "скан.pdf", scanned_pdf())
    assert not is_read and "OCR" in reply.text
    assert (await send(app, "a.pdf", pdf("", "Text", "", "", ""))).text.count(
        ": 1, 3–5. It is a scan"
    ) == 1


@pytest.mark.parametrize("language", ["en", "ru"])
def test_every_refusal_has_a_text(language):
    assert all(Texts(language)(f"unreadable.{reason}", limit=20, pages=5) for reason in Refusal)


async def test_the_list_has_pages_and_removal_asks_first_and_leaves_no_bytes(app):
    await send(app, "secret.txt", "The safe opens with quokka")
    for number in range(8):
        await send(app, f"{number}.txt", "Filler", "keep")
    page = await press(app, await docs(call(app)), "Next ›")
    assert "9. secret.txt · 1 line, only in" in page.text

    question = await press(app, page, "Remove 9")
    assert b"quokka" in stored_bytes(app)
    await press(app, question, "Remove")

    assert b"quokka" not in stored_bytes(app)
    assert "no longer here" in (await press(app, question, "Remove")).text


async def test_only_an_admin_removes_what_is_shared(app):
    await send(app, "rules.txt", "No shoes", "keep", replace(HOME, scope=GLOBAL))
    await docs(call(app, "remove d1 yes", GUEST))
    assert await quoted(app, "What is in rules.txt?", GUEST) == "No shoes"


async def test_meaning_follows_edits_another_process_and_a_new_model(models, configure):
    question, answer = "Who is my sink guy?", "Our plumber is Igor."
    meanings = [*calibration._PROBES, (question, answer)]
    models.models |= {"embed": 1, "embed2": 1}
    models.embed = lambda text: [0.3, *(float(text.split("\n")[-1] in each) for each in meanings)]
    for model in ("embed", "embed2"):
        configure(model_embed=model)
        async with open_app(load_settings()) as app, open_app(load_settings()) as other:
            if model == "embed2":
                await press(app, await send(app, "server.md", SERVER, "keep"), "Replace")
            else:
                await send(app, "server.md", SERVER, "keep")
            assert [await app.library.embed_missing() for _ in range(2)] == [2, 0]
            question_about_name = await send(app, "server.md", f"{SERVER}\n# Power\nA UPS.", "keep")
            await press(app, question_about_name, "Replace")
            assert await app.library.embed_missing() == 1
            assert await retrieve(app, question) == ()

            await send(other, "people.txt", answer, "keep")
            await other.library.embed_missing()
            assert await quoted(app, question) == answer
            await press(other, await press(other, await docs(call(other)), "Remove 1"), "Remove")
            assert await retrieve(app, question) == ()


@pytest.fixture
async def vault(app, tmp_path):
    root = tmp_path / "vault"
    (root / "lab").mkdir(parents=True)
    (root / "lab/server.md").write_text(SERVER)
    (root / "lease.pdf").write_bytes(LEASE)
    await app.store.documents.watch(str(root), OWNER)
    await app.library.sync_folders()
    return root


async def test_a_watched_folder_follows_the_disk_and_is_one_entry(app, vault):
    (vault / "lab/server.md").write_text("Proxmox listens on port 8443.")
    (vault / "lease.pdf").unlink()
    (vault / "new.txt").write_text("Fresh")

    await app.library.sync_folders()

    assert await quoted(app, "Show lab/server.md") == "Proxmox listens on port 8443."
    assert await quoted(app, "Compare lease.pdf with new.txt") == "Fresh"
    listing = await docs(call(app))
    assert listing.text.endswith("watched folder, 2 files")
    await press(app, await press(app, listing, "Remove 1"), "Remove")
    await app.library.sync_folders()
    assert b"Fresh" not in stored_bytes(app) and (vault / "new.txt").exists()


async def test_a_key_that_appears_in_a_folder_is_reported_once(app, vault, caplog):
    (vault / "lab/server.md").write_text(f"{SERVER}\nPrivateKey = {'k' * 43}=")
    for _ in range(2):
        await app.library.sync_folders()
    assert caplog.text.count("server.md holds a private key") == 1
    assert b"k" * 43 not in stored_bytes(app)


async def test_a_file_that_can_no_longer_be_read_is_reported_once(app, vault, caplog):
    (vault / "lease.pdf").write_bytes(LEASE[:200])
    for _ in range(2):
        await app.library.sync_folders()
    assert caplog.text.count("lease.pdf is not read (damaged)") == 1


async def test_an_unmounted_disk_wipes_nothing_and_is_reported_once(app, vault, caplog):
    shutil.rmtree(vault)
    await app.library.sync_folders()
    vault.mkdir()
    await app.library.sync_folders()
    assert "8006" in await quoted(app, "Which port is Proxmox on?")
    assert caplog.text.count("Mount it") == 1


async def test_neither_an_unchanged_file_nor_a_refused_one_is_read_again(app, vault, monkeypatch):
    (vault / "scan.pdf").write_bytes(scanned_pdf())
    await app.library.sync_folders()
    monkeypatch.setattr(folders, "read", lambda name, _: pytest.fail(name))
    await app.library.sync_folders()
