import pytest

from bot.setup.console import Console


class ScriptedConsole(Console):
    """With answers it is a terminal. With none, a question fails the test."""

    def __init__(self, *answers):
        self.interactive = bool(answers)
        self.answers = list(answers)
        self.said = ""

    def say(self, text):
        self.said += text + "\n"

    def confirm(self, question):
        self.say(question)
        return self.answers.pop(0)

    ask_secret = confirm


@pytest.fixture
def console():
    return ScriptedConsole


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a shell script on a PATH that holds nothing else."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def install(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        return folder / name

    return install
