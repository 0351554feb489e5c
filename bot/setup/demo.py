"""A tiny model from Hugging Face, for where Ollama's library cannot be reached."""

import tempfile
from pathlib import Path

from bot.reports.health import DEMO_MODEL
from bot.setup.console import Console
from bot.setup.download import download, hub_url
from router_core.errors import LibraryUnreachable, SetupError
from router_core.inference.models import ModelManager
from router_core.inference.versions import Version

_SAFETENSORS = (
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"),
    270,
)
_GGUF = ("HuggingFaceTB/SmolLM2-360M-Instruct-GGUF", ("smollm2-360m-instruct-q8_0.gguf",), 390)
_STOPS_CONVERTING = Version(0, 34, 1)
"""From this version, Ollama no longer turns safetensors into a GGUF."""
_END_OF_TURN = "<|im_end|>"
_TEMPLATE = (
    "{{- range $message := .Messages }}<|im_start|>{{ $message.Role }}\n"
    f"{{{{ $message.Content }}}}{_END_OF_TURN}\n"
    "{{ end }}<|im_start|>assistant\n"
)
# So small a model wanders off the question at the usual temperature.
_PARAMETERS = {"stop": [_END_OF_TURN], "temperature": 0.1}


async def import_demo(library: ModelManager, data_dir: Path, console: Console) -> None:
    version = await library.version()
    repository, names, size = _SAFETENSORS if version and version < _STOPS_CONVERTING else _GGUF
    console.say(f"Importing {repository} from Hugging Face ({size} MB).")
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data_dir) as scratch:
        files = [Path(scratch, name) for name in names]
        try:
            for file in files:
                await download(hub_url(repository, file.name), file, console)
        except LibraryUnreachable as error:
            raise SetupError(
                f"No model can be downloaded: {error} Connect this machine to the internet, "
                "or set OLLAMA_HOST to an Ollama that has models."
            ) from error
        await library.import_files(DEMO_MODEL, files, template=_TEMPLATE, parameters=_PARAMETERS)
