"""Rewrites the references that come from the code. `--check` only says which are stale."""

import argparse
import json
import sys
from pathlib import Path

from bot.http.routes import describe
from scripts.commands_reference import chat_commands, command_line
from scripts.settings_reference import env_example, settings_tables

ROOT = Path(__file__).parents[1]


def stale(root: Path) -> dict[Path, str]:
    """The files that differ from the code, each with what it should hold."""
    reference = root / "docs/reference.md"
    page = reference.read_text("utf-8")
    page = _with_block(page, "the chat commands", chat_commands())
    page = _with_block(page, "the command line", command_line())
    page = _with_block(page, "the settings", settings_tables())
    wanted = {
        root / ".env.example": env_example(),
        root / "docs/openapi.json": json.dumps(describe(), ensure_ascii=False, indent=1) + "\n",
        reference: page,
    }
    return {
        path: text
        for path, text in wanted.items()
        if not path.exists() or path.read_text("utf-8") != text
    }


def _with_block(page: str, name: str, block: str) -> str:
    opening, closing = f"<!-- `make docs` writes {name} -->", f"<!-- end of {name} -->"
    before, _, rest = page.partition(opening)
    _, found, after = rest.partition(closing)
    if not found:
        raise SystemExit(f"docs/reference.md needs the lines {opening} and {closing}.")
    return f"{before}{opening}\n\n{block}\n\n{closing}{after}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    checking = parser.parse_args().check
    files = stale(ROOT)
    for path, text in files.items():
        if checking:
            print(f"{path.relative_to(ROOT)} is stale. Run `make docs`.", file=sys.stderr)
        else:
            path.write_text(text, "utf-8")
            print(f"Wrote {path.relative_to(ROOT)}")
    return 1 if checking and files else 0


if __name__ == "__main__":
    sys.exit(main())
