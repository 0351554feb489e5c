import asyncio

import pytest

from bot.runtime.gpu import Gpu
from bot.setup.install import private_binary, private_release
from bot.setup.ollama import existing_ollama, provided_ollama
from bot.setup.process import free_url, is_up
from bot.setup.releases import CURRENT, OLD, Release
from bot.setup.upgrade import offer_upgrade
from router_core.settings import load_settings
from tests.doubles.server import until
from tests.setup.releases import BASE, SERVE, packed, release_files, unconfigured


@pytest.fixture(autouse=True)
def old(home, site):
    """A private Ollama 0.24 with a model, as Strelka has always laid it out."""
    binary = home / "program/bin/ollama"
    for folder in (binary.parent, home / "models"):
        folder.mkdir(parents=True)
    binary.write_text(f"#!/bin/sh\n{SERVE}")
    binary.chmod(0o755)
    (home / "program/installed").write_text("0.24.0")
    (home / "models/weights").write_text("mine")
    yield binary
    assert (home / "models/weights").read_text() == "mine"


@pytest.fixture
def offer(home):
    async def run(terminal, again=False):
        await offer_upgrade(home, load_settings(), terminal, again=again)
        assert terminal.answers == []
        return terminal.said

    return run


async def test_a_yes_replaces_the_program(home, old, console, offer, program):
    program("ollama", "exit 1")  # one on the PATH does not hide the private one
    settings = unconfigured(free_url())
    async with provided_ollama(settings, console(True), choose_again=True, may_upgrade=True) as new:
        assert await is_up(new)

    assert f"# {CURRENT}" in private_binary(home).read_text() and not old.exists()
    assert await offer(console(), again=True) == ""


async def test_a_no_is_remembered_until_set_up_is_run_again(home, console, offer):
    assert "stays at 0.24.0" in await offer(console(False))
    (silent := console()).interactive = True
    assert await offer(silent) == ""

    await offer(console(True), again=True)
    assert private_release(home) == Release(CURRENT)


async def test_with_no_terminal_nothing_is_upgraded(home, old, console, offer):
    assert await offer(console()) == ""
    assert "in a terminal" in await offer(console(), again=True)
    assert private_binary(home) == old
    assert "Upgrade it" in await offer(console(False))


async def test_one_in_use_is_left_alone(home, old, console, offer):
    (silent := console()).interactive = True
    async with existing_ollama(load_settings()):
        assert "stop Strelka" in await offer(silent, again=True)
    assert private_binary(home) == old


async def test_it_is_offered_once_the_driver_allows_it(nvidia, console, offer):
    nvidia("535.261.03")
    assert await offer(console(), again=True) == ""
    nvidia("580.95.05")
    assert "Upgrade it" in await offer(console(False))


async def test_it_is_not_offered_while_the_driver_is_unknown(nvidia, console, offer):
    nvidia("[N/A]")
    assert await offer(console(), again=True) == ""


async def test_a_new_amd_card_is_offered_rocm(home, console, offer, monkeypatch):
    await offer(console(True))
    monkeypatch.setattr("bot.runtime.gpu._amd", lambda: [Gpu("AMD", 8, is_amd=True)])
    await offer(console(True))

    [program] = home.glob("program*")
    assert (program / "lib/ollama/rocm_v7_2").exists()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "answered 404"),
        (release_files(CURRENT) | {f"v{CURRENT}/{BASE}": b"cut short"}, "checksum"),
        (release_files(CURRENT, b"not an archive"), "cannot be unpacked"),
        (release_files(CURRENT, packed("README", "")), "no Ollama program"),
        (release_files(CURRENT, packed("bin/ollama", "#!/bin/sh\nexit 1")), "did not start"),
    ],
)
async def test_a_failed_upgrade_leaves_the_old_one(home, old, site, console, offer, files, cause):
    site.files = files
    assert cause in await offer(console(True))
    assert private_binary(home) == old and len(list(home.glob("program*"))) == 1


async def test_so_does_an_interrupted_one(home, old, site, console, offer):
    site.files = release_files(CURRENT, packed("bin/ollama", "#!/bin/sh\nexec /bin/sleep 60"))
    upgrading = asyncio.create_task(offer(console(True)))
    await until((home / "trial/ollama.log").exists)
    assert private_binary(home) == old, "what a start would find after a kill"

    upgrading.cancel()
    await asyncio.wait([upgrading])
    assert private_release(home) == Release(OLD) and len(list(home.glob("program*"))) == 1


async def test_what_a_killed_one_left_is_removed(home, console, offer):
    (home / "program-killed/bin").mkdir(parents=True)
    (home / "program-killed/bin/ollama").touch()
    await offer(console(True))
    assert not (home / "program-killed").exists()
