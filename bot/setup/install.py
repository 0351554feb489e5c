"""Installs a private Ollama in the data folder, without root.

Each installation has a folder of its own, which counts only once it holds a marker file. So one
that breaks off never touches the one in use.
"""

import asyncio
import platform
import shutil
import tarfile
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import zstandard

from bot.runtime.gpu import Gpu
from bot.runtime.instance import sole_instance
from bot.setup.console import Console
from bot.setup.download import download
from bot.setup.releases import OLD, Release, release_for
from router_core.errors import LibraryUnreachable, SetupError

RELEASES_URL = "https://github.com/ollama/ollama/releases/download"
_BY_HAND = "Install Ollama from https://ollama.com/download, or set OLLAMA_HOST."
_MARKER = "installed"


def private_release(home: Path) -> Release | None:
    return max(_complete(home), default=None)


def private_binary(home: Path) -> Path | None:
    programs = _complete(home)
    return _binary_in(programs[max(programs)]) if programs else None


def download_size(release: Release) -> str:
    return f"up to {4 if release.has_rocm else 2} GB to download"


async def install_ollama(home: Path, gpu: Gpu | None, console: Console) -> Path:
    release = release_for(gpu)
    question = f"No Ollama was found. Install a private one in {home} ({download_size(release)})?"
    if console.interactive and not console.confirm(question):
        raise SetupError(f"Strelka needs Ollama. {_BY_HAND}")
    if gpu and release.version == OLD:
        console.say(
            f"A current Ollama needs NVIDIA driver {gpu.needed_driver} for {gpu.name}, and this "
            f"machine has {gpu.driver}. Once it is updated, `strelka setup` offers the upgrade."
        )
    console.say(f"Installing Ollama {release} in {home}")
    try:
        async with new_program(home, release) as program:
            return await from_release(program, release, console)
    except LibraryUnreachable as error:
        if not (micromamba := shutil.which("micromamba")):
            raise SetupError(f"Ollama cannot be downloaded: {error} {_BY_HAND}") from error
        console.say(f"{error} Taking conda-forge's build of Ollama {OLD} instead.")
    if release.has_rocm:
        console.say("That build has no ROCm, so the models will run on the CPU.")
    async with new_program(home, Release(OLD)) as program:
        return await _from_conda_forge(program, micromamba, gpu)


@asynccontextmanager
async def new_program(home: Path, release: Release) -> AsyncIterator[Path]:
    """Yields an empty folder. It is marked complete if the block succeeds, and else removed."""
    home.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    async with sole_instance(home):
        for folder in home.glob("program*"):
            if not (_release_in(folder) and _binary_in(folder)):  # left by a killed set-up
                await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
        program = Path(tempfile.mkdtemp(prefix=f"program-{release.version}-", dir=home))
        try:
            yield program
            (program / _MARKER).write_text(str(release))
        except BaseException:
            shutil.rmtree(program, ignore_errors=True)
            raise


def remove_replaced(home: Path) -> None:
    programs = _complete(home)
    for release in sorted(programs)[:-1]:
        shutil.rmtree(programs[release], ignore_errors=True)


async def from_release(program: Path, release: Release, console: Console) -> Path:
    """Unpacks the official archives into `program`, and returns the binary."""
    if not release.archives:
        raise LibraryUnreachable(f"Ollama has no release for {platform.platform()}.")
    url, sums = f"{RELEASES_URL}/v{release.version}", program / "sha256sum.txt"
    await download(f"{url}/{sums.name}", sums, console)
    listed = sums.read_text(errors="replace").splitlines()
    for name in release.archives:
        digest = await download(f"{url}/{name}", program / name, console)
        if not any(line.startswith(digest) and line.strip().endswith(name) for line in listed):
            raise SetupError(f"{name} does not match its published checksum. Try again.")
        await asyncio.to_thread(_unpack, program / name, program)
        (program / name).unlink()
    return _required_binary(program)


def _complete(home: Path) -> dict[Release, Path]:
    return {
        release: folder
        for folder in home.glob("program*")
        if (release := _release_in(folder)) and _binary_in(folder)
    }


def _release_in(program: Path) -> Release | None:
    marker = program / _MARKER
    return Release.parse(marker.read_text(errors="replace")) if marker.exists() else None


def _binary_in(program: Path) -> Path | None:
    return next(filter(Path.is_file, (program / "bin/ollama", program / "ollama")), None)


def _required_binary(program: Path) -> Path:
    if not (binary := _binary_in(program)):
        raise SetupError(f"The download holds no Ollama program. {_BY_HAND}")
    return binary


def _unpack(archive: Path, program: Path) -> None:
    opened = zstandard.open(archive) if archive.suffix == ".zst" else archive.open("rb")
    try:
        with opened as stream, tarfile.open(fileobj=stream, mode="r|*") as tar:
            # Debian 12's Python has no filters; the checksum already vouches for the archive.
            tar.extraction_filter = getattr(tarfile, "data_filter", None)
            tar.extractall(program)
    except (tarfile.TarError, zstandard.ZstdError) as error:
        raise SetupError(f"{archive.name} cannot be unpacked: {error}.") from error


async def _from_conda_forge(program: Path, micromamba: str, gpu: Gpu | None) -> Path:
    for build in ("cuda*", "cpu*") if gpu and gpu.is_nvidia else ("cpu*",):
        await asyncio.to_thread(shutil.rmtree, program, ignore_errors=True)
        command = [micromamba, "create", "--yes", "--quiet", "--prefix", str(program)]
        command += ["--override-channels", "--channel", "conda-forge", f"ollama={OLD}={build}"]
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output, _ = await process.communicate()
        if process.returncode == 0:
            return _required_binary(program)
    cause = output.decode(errors="replace").strip()[-400:]
    raise SetupError(f"micromamba could not install Ollama:\n{cause}\n{_BY_HAND}")
