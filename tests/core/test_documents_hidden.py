"""A passage that holds a forgotten fact."""

from tests.core.test_documents import SERVER, quoted, send
from tests.helpers import HOME


async def hide(app, text):
    await app.store.db.write("UPDATE passages SET forgotten_fact = 1 WHERE instr(text, ?)", [text])


async def test_it_is_neither_quoted_nor_found_nor_embedded(app):
    await send(app, "server.md", SERVER, "keep")
    await hide(app, "8006")

    shown = await quoted(app, "Which port is Proxmox on, in server.md?")
    assert "Restic" in shown and "8006" not in shown
    assert not await app.library.search("Proxmox port", None, scopes=HOME.readable, session_id=0)
    [to_embed] = (await app.store.documents.index.without_vector("embed", 10)).values()
    assert "Restic" in to_embed
