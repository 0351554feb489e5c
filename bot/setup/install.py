"""Installs a private Ollama in the data folder, without root."""

import asyncio
import platform
import shutil
import tarfile
import tempfile
from pathlib import Path

import zstandard

from bot.runtime.gpu import Gpu
from bot.setup.console import Console
from bot.setup.download import download
from router_core.errors import LibraryUnreachable, SetupError

# The tested version. From 0.30, a GTX 1080 also needs a much newer driver.
VERSION = "0.24.0"
RELEASE_URL = f"https://github.com/ollama/ollama/releases/download/v{VERSION}"
_ASSETS = {
    ("Linux", "x86_64"): "ollama-linux-amd64.tar.zst",
    ("Linux", "aarch64"): "ollama-linux-arm64.tar.zst",
    ("Darwin", "arm64"): "ollama-darwin.tgz",
    ("Darwin", "x86_64"): "ollama-darwin.tgz",
}
_BY_HAND = "Install Ollama from https://ollama.com/download, or set OLLAMA_HOST."
_COMPLETE = "installed"


def private_binary(home: Path) -> Path | None:
    program = home / "program"
    if not (program / _COMPLETE).exists():
        return None
    return _binary_in(program)


async def install_ollama(
    home: Path, gpu: Gpu | None, console: Console, release_url: str = RELEASE_URL
) -> Path:
    question = f"No Ollama was found. Install a private one in {home} (up to 2 GB to download)?"
    if console.interactive and not console.confirm(question):
        raise SetupError(f"Strelka needs Ollama. {_BY_HAND}")
    console.say(f"Installing Ollama {VERSION} in {home}")
    home.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    home.mkdir(exist_ok=True)
    program = home / "program"
    try:
        await _from_release(program, console, release_url)
    except LibraryUnreachable as error:
        if not (micromamba := shutil.which("micromamba")):
            raise SetupError(f"Ollama cannot be downloaded: {error} {_BY_HAND}") from error
        console.say(f"{error} Taking conda-forge's build instead.")
        await _from_conda_forge(program, micromamba, gpu)
    if not (binary := _binary_in(program)):
        raise SetupError(f"The download holds no Ollama program. {_BY_HAND}")
    (program / _COMPLETE).write_text(VERSION)
    return binary


def _binary_in(program: Path) -> Path | None:
    return next(filter(Path.is_file, (program / "bin/ollama", program / "ollama")), None)


async def _from_release(program: Path, console: Console, release_url: str) -> None:
    asset = _ASSETS.get((platform.system(), platform.machine()))
    if asset is None:
        raise LibraryUnreachable(f"Ollama has no release for {platform.platform()}.")
    with tempfile.TemporaryDirectory(dir=program.parent) as scratch:
        sums, archive = Path(scratch, "sha256sum.txt"), Path(scratch, asset)
        await download(f"{release_url}/{sums.name}", sums, console)
        digest = await download(f"{release_url}/{asset}", archive, console)
        listed = sums.read_text(errors="replace").splitlines()
        if not any(line.startswith(digest) and line.strip().endswith(asset) for line in listed):
            raise SetupError(f"{asset} does not match its published checksum. Try again.")
        await asyncio.to_thread(_unpack, archive, program)


def _unpack(archive: Path, program: Path) -> None:
    shutil.rmtree(program, ignore_errors=True)
    opened = zstandard.open(archive) if archive.suffix == ".zst" else archive.open("rb")
    with opened as stream, tarfile.open(fileobj=stream, mode="r|*") as tar:
        # Debian 12's Python has no filters; the checksum already vouches for the archive.
        tar.extraction_filter = getattr(tarfile, "data_filter", None)
        tar.extractall(program)


async def _from_conda_forge(program: Path, micromamba: str, gpu: Gpu | None) -> None:
    for build in ("cuda*", "cpu*") if gpu and gpu.is_nvidia else ("cpu*",):
        await asyncio.to_thread(shutil.rmtree, program, ignore_errors=True)
        command = [micromamba, "create", "--yes", "--quiet", "--prefix", str(program)]
        command += ["--override-channels", "--channel", "conda-forge", f"ollama={VERSION}={build}"]
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output, _ = await process.communicate()
        if process.returncode == 0:
            return
    cause = output.decode(errors="replace").strip()[-400:]
    raise SetupError(f"micromamba could not install Ollama:\n{cause}\n{_BY_HAND}")
