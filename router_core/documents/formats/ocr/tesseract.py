"""Finds Tesseract. It counts only with both languages, or Russian would come out as nonsense."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

LANGUAGES = ("rus", "eng")
PRIVATE_HOME = Path(sys.prefix, "tesseract")
"""Beside Strelka's libraries, like any other extra."""


def find_tesseract() -> str | None:
    found = (shutil.which("tesseract", path=folder) for folder in folders())
    return next((program for program in found if program and _has_languages(program)), None)


def folders() -> list[str]:
    return [str(PRIVATE_HOME / "bin"), *os.get_exec_path()]


def _has_languages(program: str) -> bool:
    try:
        listed = subprocess.run([program, "--list-langs"], capture_output=True, timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    return set(LANGUAGES) <= set(listed.decode(errors="replace").split())
