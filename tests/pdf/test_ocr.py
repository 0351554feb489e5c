"""What is done with Tesseract's words. A double gives them; `tests/real` has the real one."""

from pathlib import Path

import pytest
from PIL import Image

from bot.cli import documents
from bot.commands.documents import page_notes
from bot.locales import Texts
from bot.setup.ocr import install_ocr
from router_core.documents import paged
from router_core.documents.formats.ocr import tesseract as finder
from router_core.documents.reading import read
from router_core.errors import SetupError
from router_core.types.files import Refusal, Refused
from tests.doubles import tesseract
from tests.doubles.pdfs import document, page, picture, saved, text

SMALL = Image.new("L", (40, 40), 240)
TYPED = page(text(50, 300, "The lease ends in May."))


def refusal(name, data):
    with pytest.raises(Refused) as refused:
        read(name, data)
    return refused.value.reason


def test_the_receipt_names_the_pages_read_by_ocr_and_those_past_its_limit(tmp_path, monkeypatch):
    tesseract.install(tmp_path, monkeypatch, "Залог 45 000 рублей")
    monkeypatch.setattr(paged, "MAX_OCR_PAGES", 1)

    reading = read("a.tif", saved(SMALL, "TIFF", save_all=True, append_images=[SMALL] * 2))

    assert [(chunk.page, chunk.text) for chunk in reading.chunks] == [(1, "Залог 45 000 рублей")]
    by_ocr, unread = page_notes(reading, Texts())
    assert "may hold errors" in by_ocr and by_ocr.endswith(": 1.")
    assert "could not read: 2–3. Text recognition (OCR) reads up to" in unread


def test_noise_is_not_text_and_a_stamp_does_not_stand_in_for_it(tmp_path, monkeypatch):
    tesseract.install(tmp_path, monkeypatch, "wvmn iilr ooae", confidence=35)
    scan = document(page(picture(), text(400, 830, "Made with a scanner app")))
    assert refusal("a.pdf", scan) is Refusal.ILLEGIBLE


def test_ocr_that_hangs_is_stopped_and_costs_only_its_page(tmp_path, monkeypatch):
    tesseract.install(tmp_path, monkeypatch, "Never seen", first="sleep 600")
    monkeypatch.setattr(paged, "MAX_SECONDS", 1)
    assert read("a.pdf", document(TYPED, page(picture()))).unread_pages == {Refusal.OCR_LIMIT: [2]}


def test_a_tesseract_without_russian_does_not_count(tmp_path, monkeypatch):
    tesseract.install(tmp_path, monkeypatch, "3anor 45 000 py6nen", languages="eng osd")
    assert refusal("a.png", saved(SMALL, "PNG")) is Refusal.SCANNED


async def test_a_folders_scans_are_read_once_there_is_ocr(models, tmp_path, monkeypatch, capsys):
    Path("vault").mkdir()
    Path("vault/mixed.pdf").write_bytes(document(TYPED, page(picture())))
    Path("vault/scan.pdf").write_bytes(document(page(picture())))
    Path("vault/beach.jpg").write_bytes(saved(SMALL))
    await documents.add(Path("vault"))
    assert "vault/mixed.pdf: Pages that I could not read: 2." in capsys.readouterr().out

    tesseract.install(tmp_path, monkeypatch, "The deposit is 900")
    await documents.add(Path("vault"))

    out = capsys.readouterr().out
    assert "added: 1. Updated: 1." in out and "Skipped: 1." in out and "vault/beach.jpg" in out


async def test_set_up_takes_tesseract_from_conda_or_says_how(tmp_path, monkeypatch, capsys):
    (tools := tmp_path / "tools").mkdir()
    tesseract.install(tmp_path, monkeypatch)
    monkeypatch.setattr(finder, "PRIVATE_HOME", home := tmp_path / "private")
    monkeypatch.setattr(finder, "folders", lambda: [str(home)])
    monkeypatch.setenv("PATH", str(tools))
    with pytest.raises(SetupError, match="apt-get install tesseract-ocr tesseract-ocr-rus"):
        await install_ocr()

    (conda := tools / "micromamba").write_text(f"#!/bin/sh\n/bin/ln -s '{tmp_path}' \"$8\"\n")
    conda.chmod(0o755)
    assert await install_ocr() == 0
    assert str(home / "tesseract") in capsys.readouterr().out
