import os
from pathlib import Path

import pytest

from bot.cli import documents
from router_core.errors import InputError
from tests.doubles.files import docx, scanned_pdf


async def test_a_folder_is_added_without_ollama_and_says_what_it_skipped(models, configure, capsys):
    await models.stop()
    configure(model_embed="embed")
    Path("vault/.obsidian").mkdir(parents=True)
    for name in ("vault/a.md", "vault/.env", "vault/.obsidian/app.json", "private.txt"):
        Path(name).write_text("Text")
    Path("vault/scan.pdf").write_bytes(scanned_pdf())
    Path("vault/out.txt").symlink_to("../private.txt")
    Path("vault/loop").symlink_to(".")
    os.mkfifo("vault/pipe")

    assert await documents.add(Path("vault")) == 0

    out = capsys.readouterr().out
    assert "Files added: 1. Updated: 0. Removed: 0. Unchanged: 0. Skipped: 3." in out
    assert "(OCR) first.\n  vault/scan.pdf" in out and "separately.\n  vault/out" in out
    await documents.show()
    assert capsys.readouterr().out == f"{Path('vault').resolve()}\twatched folder, 1 file\n"
    await documents.remove("vault/")
    await documents.show()
    assert "No documents yet" in capsys.readouterr().err


async def test_a_file_is_embedded_before_the_command_ends(models, configure, capsys):
    embedded = []
    models.models["embed"] = 1
    models.embed = lambda text: embedded.append(text) or [1.0, 0.0]
    configure(model_embed="embed")
    Path("lease.docx").write_bytes(docx("# Rent", "900 euros"))

    for _ in range(2):
        await documents.add(Path("lease.docx"))
    await documents.remove("lease.docx")

    assert [text for text in embedded if "900" in text] == ["lease\nRent\nRent\n900 euros"]
    verbs = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert verbs == ["Added", "Replaced", "Removed"]


async def test_mistakes_name_their_cause(models):
    Path("scan.pdf").write_bytes(scanned_pdf())
    with pytest.raises(InputError, match="OCR"):
        await documents.add(Path("scan.pdf"))
    with pytest.raises(InputError, match="No such file"):
        await documents.add(Path("missing"))
    with pytest.raises(InputError, match="docs list"):
        await documents.remove("missing")
