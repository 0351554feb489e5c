"""Where the Whisper model that the settings name comes from, and where it is kept."""

import re
from dataclasses import dataclass
from pathlib import Path

from router_core.settings import Settings

# Without tokenizer.json, faster-whisper would go to the network for one.
REQUIRED_FILES = ("config.json", "tokenizer.json", "model.bin")
OPTIONAL_FILES = ("preprocessor_config.json", "vocabulary.json", "vocabulary.txt")

_GB = {"tiny": 0.1, "base": 0.1, "small": 0.5, "medium": 1.5}
_GB |= {f"{name}.en": size for name, size in _GB.items()}
_GB |= {f"large-v{version}": 3.1 for version in (1, 2, 3)}
_DISTILLED_GB = {"small.en": 0.3, "medium.en": 0.8, "large-v2": 1.5, "large-v3": 1.5}
NAMES = {
    **{name: (f"Systran/faster-whisper-{name}", size) for name, size in _GB.items()},
    **{
        f"distil-{name}": (f"Systran/faster-distil-whisper-{name}", size)
        for name, size in _DISTILLED_GB.items()
    },
    **dict.fromkeys(
        ("turbo", "large-v3-turbo"), ("mobiuslabsgmbh/faster-whisper-large-v3-turbo", 1.6)
    ),
    "large": ("Systran/faster-whisper-large-v3", 3.1),
    "distil-large-v3.5": ("distil-whisper/distil-large-v3.5-ct2", 1.5),
}
"""faster-whisper's short names, with their repositories and sizes. It is too slow to import."""
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class WhisperFiles:
    folder: Path
    repository: str | None = None
    """None for a folder of the owner's own."""
    download_gb: float | None = None

    @property
    def are_present(self) -> bool:
        return all((self.folder / name).is_file() for name in REQUIRED_FILES)


def whisper_files(settings: Settings) -> WhisperFiles:
    name = settings.whisper_model
    if name not in NAMES and (Path(name).is_dir() or not _REPOSITORY.fullmatch(name)):
        return WhisperFiles(Path(name).expanduser().absolute())
    repository, size = NAMES.get(name, (name, None))
    folder = settings.data_dir / "whisper" / repository.replace("/", "--")
    return WhisperFiles(folder, repository, size)
