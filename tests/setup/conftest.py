import pytest

from bot.setup.console import Console
from bot.setup.releases import CURRENT, OLD
from tests.doubles.server import FileServer
from tests.setup.releases import release_files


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


@pytest.fixture
def nvidia(program, monkeypatch):
    """A machine with no GPU, and a function that puts an 8 GB NVIDIA card in it."""
    for probe, nothing in (("_amd", []), ("_apple", []), ("_nvidia_without_driver", None)):
        monkeypatch.setattr(f"bot.runtime.gpu.{probe}", lambda nothing=nothing: nothing)

    def install(driver="580.95.05", capability="6.1"):
        card = f"NVIDIA GeForce GTX 1080, 8192, {driver}"
        whole = f"echo '{card}, {capability}'" if capability else "exit 2"
        program("nvidia-smi", f"case $1 in *compute_cap*) {whole};; *) echo '{card}';; esac")

    return install


@pytest.fixture
def linux_with_no_ollama(monkeypatch, nvidia):
    monkeypatch.setattr("platform.system", lambda: "Linux")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setattr("bot.setup.ollama._MAC_APP", "")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "data/ollama"


@pytest.fixture
async def site(linux_with_no_ollama, monkeypatch):
    async with FileServer(release_files(CURRENT) | release_files(OLD)) as server:
        monkeypatch.setattr("bot.setup.install.RELEASES_URL", server.url)
        yield server
