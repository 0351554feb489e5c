"""`strelka install-ocr`: gets Tesseract with Russian and English, without root where it can."""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator

from router_core.documents.formats.ocr import tesseract
from router_core.errors import SetupError

_DEBIAN = ("tesseract-ocr", "tesseract-ocr-rus")
_BY_HAND = (
    "Install Tesseract with Russian and English yourself:\n"
    f"  Debian, Ubuntu: sudo apt-get install {' '.join(_DEBIAN)}\n"
    "  Fedora:         sudo dnf install tesseract tesseract-langpack-rus\n"
    "  macOS:          brew install tesseract tesseract-lang\n"
    "Without root, install micromamba and run this again."
)


async def install_ocr() -> int:
    program = tesseract.find_tesseract() or await asyncio.to_thread(_install)
    print(f"OCR is ready: {program}. Restart the bot to have it read the scans in watched folders.")
    return 0


def _install() -> str:
    for commands in _ways():
        if all(map(_succeeds, commands)) and (program := tesseract.find_tesseract()):
            return program
    raise SetupError(f"Tesseract could not be installed. {_BY_HAND}")


def _ways() -> Iterator[list[list[str]]]:
    home = tesseract.PRIVATE_HOME
    if os.access(home.parent, os.W_OK):
        for conda in filter(shutil.which, ("micromamba", "mamba", "conda")):
            options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
            yield [[conda, "create", *options, "--prefix", str(home), "tesseract"]]
    if shutil.which("brew"):
        yield [["brew", "install", "tesseract", "tesseract-lang"]]
    if shutil.which("apt-get") and os.geteuid() == 0:
        yield [["apt-get", "update"], ["apt-get", "install", "--yes", *_DEBIAN]]


def _succeeds(command: list[str]) -> bool:
    print("Running", *command, file=sys.stderr)
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=2).returncode == 0
