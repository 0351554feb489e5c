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
    assert "install-ocr”).\n  vault/scan.pdf" in out and "separately.\n  vault/out" in out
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


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


async def listed(capsys):
    capsys.readouterr()
    await documents.show()
    lines = capsys.readouterr().out.splitlines()
    return sorted(os.path.relpath(line.split("\t")[0]) for line in lines)


async def test_files_are_known_by_their_paths(models, capsys):
    write({"a/README.md": "One", "b/README.md": "Two"})
    for name in ("a/README.md", "b/README.md", "a/../b/README.md"):
        await documents.add(Path(name))
    assert capsys.readouterr().out.splitlines() == [
        f"{start}README.md: 1 line." for start in ("Added ", "Added b/", "Replaced b/")
    ]
    with pytest.raises(InputError, match="full path"):
        await documents.remove("README.md")
    await documents.remove("a/README.md")
    assert await listed(capsys) == ["b/README.md"]


async def test_nothing_is_read_twice_through_nested_paths(models, capsys):
    write(dict.fromkeys(("V/lab/a.md", "V/b.md", "V/.hidden/c.md", "V2/d.md"), "Text"))
    for name in ("V/lab", "V/b.md", "V2", "V", "V/.hidden", "V"):
        await documents.add(Path(name))
    assert capsys.readouterr().out.count("added separately") == 1
    for name in ("V/lab", "V/b.md"):
        with pytest.raises(InputError, match="watched already"):
            await documents.add(Path(name))
    assert await listed(capsys) == ["V", "V/.hidden", "V2"]


async def test_private_keys_are_skipped_by_content(models, capsys):
    start, body = "-----BEGIN {}PRIVATE KEY-----".format, "b3Bl" * 16
    keys = {
        "V/id_ed25519": f"{start('OPENSSH ')}\n{body}",
        "V/old.txt": f"{start('RSA ')}\nProc-Type: 4,ENCRYPTED\n\n{body}",
        "V/service.json": f'{{"private_key": "{start("")}\\n{body}"}}',
        "V/x.ppk": f"Private-Lines: 1\n{body}",
    }
    write(keys | {"V/howto.md": f"A key starts with {start('')}.", "V/id.pub": f"ssh-rsa {body}"})
    await documents.add(Path("V"))
    out = capsys.readouterr().out
    assert "Files added: 2." in out and "private key" in out and out.split()[-4:] == list(keys)


async def test_mistakes_name_their_cause(models):
    Path("scan.pdf").write_bytes(scanned_pdf())
    with pytest.raises(InputError, match="OCR"):
        await documents.add(Path("scan.pdf"))
    with pytest.raises(InputError, match="No such file"):
        await documents.add(Path("missing"))
    with pytest.raises(InputError, match="docs list"):
        await documents.remove("missing")
