import re
from pathlib import Path

import pytest

from bot.commands import COMMANDS
from scripts.commands_reference import chat_commands, command_line
from scripts.links import broken_links
from scripts.references import ROOT, stale
from scripts.settings_reference import env_example, settings_tables


def test_a_setting_is_shown_with_its_default_and_its_range():
    assert "| `STRELKA_BACKUPS_KEPT` | `7` | from 1 up to 1000 | How many" in settings_tables()
    assert "| `STRELKA_SUBSTITUTE` | `true` | `true`, `false` |" in settings_tables()
    assert "0 means no limit.\n# STRELKA_RATE_LIMIT=30\n" in env_example()


def test_no_default_comes_from_this_machine():
    assert {"# STRELKA_DATA_DIR=", "# STRELKA_TIMEZONE="} <= set(env_example().splitlines())


def test_a_chat_command_is_shown_with_who_may_use_it():
    rows = chat_commands().splitlines()
    assert "| `/stats` | Usage statistics | admins | no |" in rows
    assert "| `/stop` | Stop the answer | everybody | yes |" in rows
    assert "`/approve`" not in chat_commands()


def test_the_command_line_is_shown_with_its_arguments():
    usages = set(re.findall(r"^\| `(.*?)` \|", command_line(), re.MULTILINE))
    assert usages >= {
        r"strelka run [--rag-command\|--rag-llm]",
        "strelka history search --jsonl FILE [--limit K]",
        "strelka backup [FILE]",
    }
    assert "strelka memory" not in usages


def test_the_page_explains_no_command_that_is_gone():
    named = re.findall(r"^\| `/(\w+)", (ROOT / "docs/reference.md").read_text(), re.MULTILINE)
    assert set(named) == {name for name, command in COMMANDS.items() if command.listed}


def test_an_edited_table_is_stale_and_the_text_around_it_is_kept(tmp_path):
    page = tmp_path / "docs/reference.md"
    page.parent.mkdir()
    page.write_text((ROOT / "docs/reference.md").read_text() + "My own words.\n")
    for path, text in stale(tmp_path).items():
        path.write_text(text)
    fresh = page.read_text()
    assert stale(tmp_path) == {}
    assert fresh.endswith("My own words.\n")

    page.write_text(fresh.replace("Usage statistics", "Numbers"))
    assert stale(tmp_path) == {page: fresh}

    page.write_text("# Commands\n")
    with pytest.raises(SystemExit, match="needs the lines"):
        stale(tmp_path)


def test_broken_links_are_named_and_sound_ones_pass():
    Path("pages/.hidden").mkdir(parents=True)
    Path("pages/.hidden/a.md").write_text("[a](gone.md)")
    Path("pages/b.md").write_text(
        "# Your `own` roles, words\n## Память\n## Память\n```\n# Code\n```"
    )
    Path("pages/a.md").write_text(
        "# Top\n[a](b.md#your-own-roles-words) [b](b.md#память-1) [c](#top) [d](https://x.example)\n"
        "\n`[e](code.md)` [f](b.md#code)\n"
        "\n| g |\n| --- |\n| ![h](gone.png) |\n"
    )
    assert list(broken_links(Path("pages"))) == [
        "a.md:4: b.md#code: no such heading",
        "a.md:8: gone.png: no such file",
    ]
