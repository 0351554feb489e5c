"""The real Tesseract, installed once into `.cache` by the product's own set-up."""

import os
from pathlib import Path

import pytest
from PIL import Image

from bot.setup.ocr import install_ocr
from router_core.documents.formats.ocr import tesseract
from router_core.documents.reading import read
from router_core.errors import SetupError
from router_core.types.files import Refusal, Refused
from tests.doubles.pdfs import document, page, picture, saved, sheet, text

pytestmark = pytest.mark.real

HOME = Path(__file__).parents[2] / ".cache" / "tesseract"
LEASE = ["The tenant pays 7350 on the first day of each month.", "The keys are returned in May."]
RUSSIAN = ["Арендатор вносит 7350 рублей в первый день месяца.", "Ключи возвращаются в мае."]
FONTS = ("DejaVuSans.ttf", "Arial.ttf")  # of Linux and of macOS


@pytest.fixture(autouse=True)
async def real_tesseract(isolated, monkeypatch):
    HOME.parent.mkdir(exist_ok=True)
    monkeypatch.setattr(tesseract, "PRIVATE_HOME", HOME)
    monkeypatch.setattr(tesseract, "folders", lambda: [str(HOME / "bin"), *os.get_exec_path()])
    monkeypatch.setattr(os, "geteuid", lambda: 1000)  # tests install no system packages
    try:
        await install_ocr()
    except SetupError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"no real Tesseract: {error}")


def lines_of(reading):
    return [line for chunk in reading.chunks for line in chunk.text.split("\n")]


def test_a_stamped_scan_is_read():
    stamp = text(400, 830, "Made with a scanner app")
    reading = read("scan.pdf", document(page(picture(sheet(*LEASE)), stamp)))
    assert lines_of(reading) == [*LEASE, "Made with a scanner app"] and reading.ocr_pages == [1]


@pytest.mark.parametrize("degrees", [-4, 93, 180])
def test_a_turned_picture_is_read(degrees):
    turned = sheet(*LEASE).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=245)
    assert lines_of(read("scan.jpg", saved(turned))) == LEASE


def test_russian_is_read():
    for font in FONTS:
        try:
            printed = sheet(*RUSSIAN, font=font)
        except OSError:
            continue
        assert lines_of(read("scan.tiff", saved(printed, "TIFF"))) == RUSSIAN
        return
    pytest.skip("no font with Russian letters")


def test_a_picture_without_text_is_refused():
    with pytest.raises(Refused) as refused:
        read("art.png", saved(Image.effect_mandelbrot((600, 600), (-2, -1.5, 1, 1.5), 99), "PNG"))
    assert refused.value.reason is Refusal.ILLEGIBLE
