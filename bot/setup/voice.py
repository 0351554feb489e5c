"""Downloads the Whisper model, where the `voice` extra is installed."""

import shutil
import tempfile
from pathlib import Path

from bot.locales import Texts
from bot.setup.console import Console
from bot.setup.download import NotFound, download, hub_url
from router_core.errors import SetupError
from router_core.settings import Settings
from router_core.speech.model import OPTIONAL_FILES, REQUIRED_FILES, whisper_files
from router_core.speech.transcriber import has_extra


async def set_up_voice(settings: Settings, console: Console) -> None:
    """Only reports a failure, since everything else works without Whisper."""
    files, name = whisper_files(settings), settings.whisper_model
    if files.are_present or not has_extra():
        return
    if files.repository is None:
        console.say(Texts()("health.voice_unknown", model=name))
        return
    size = f" (about {files.download_gb:.1f} GB)" if files.download_gb else ""
    what = f"Whisper {name}{size}, to understand voice messages"
    if not console.interactive:
        console.say(f"Downloading {what}.")
    elif not console.confirm(f"Download {what}?"):
        return
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        await _download_model(files.repository, files.folder, console)
    except (SetupError, OSError) as error:
        console.say(f"Voice messages stay off until `strelka setup` gets Whisper {name}: {error}")


async def _download_model(repository: str, folder: Path, console: Console) -> None:
    folder.parent.mkdir(exist_ok=True)
    # The folder appears whole or not at all, so half a download is never taken for a model.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (fresh := Path(scratch, folder.name)).mkdir()
        for name in (*OPTIONAL_FILES, *REQUIRED_FILES):
            try:
                await download(hub_url(repository, name), fresh / name, console)
            except NotFound:
                if name in REQUIRED_FILES:
                    raise
        shutil.rmtree(folder, ignore_errors=True)
        fresh.rename(folder)
