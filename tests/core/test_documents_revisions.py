"""What an earlier release misread is read again."""

import pytest

from router_core.documents import folders, reading
from router_core.types import OWNER
from tests.core.test_documents import ELSEWHERE, quoted, send
from tests.helpers import HOME

PAGE = "<p>The rent is <s>900</s>750.</p>"


@pytest.fixture
def earlier_release():
    """It read a web page as plain text. Call `undo` to upgrade."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "is_structured", lambda _: False)
        yield patch


@pytest.mark.parametrize("argument", ["", "keep"])
async def test_the_same_file_sent_again_takes_its_place(app, earlier_release, argument):
    await send(app, "lease.html", PAGE, argument)
    assert "900" in await quoted(app, "What is the rent in lease.html?")
    earlier_release.undo()

    await send(app, "lease.html", PAGE, place=ELSEWHERE if argument else HOME)

    [stored] = await app.store.documents.listed(scopes=HOME.readable)
    assert (stored.name, stored.kept) == ("lease.html", bool(argument))
    assert await quoted(app, "What is the rent in lease.html?") == "The rent is 750."


async def test_a_watched_folder_reads_it_again_once(app, earlier_release, tmp_path):
    (root := tmp_path / "vault").mkdir()
    (root / "lease.html").write_text(PAGE)
    (root / "note.txt").write_text("Pay on the fifth.")
    watcher = folders.FolderWatcher(app.store.documents)
    folder, _ = await watcher.watch(str(root), OWNER)
    await watcher.sync(folder)
    earlier_release.undo()

    assert (await watcher.sync(folder)).updated == ["vault/lease.html"]
    assert (await watcher.sync(folder)).unchanged == 2
