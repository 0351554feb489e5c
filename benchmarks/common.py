"""What the benchmarks share."""

import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from bot.app import App, open_app
from router_core.importers.records import json_records
from router_core.inference.pool import BackgroundModel
from router_core.settings import load_settings
from router_core.text.decoding import read_text
from router_core.types import FAST

DATA = Path(__file__).with_name("data")


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    return [record.fields() for record in json_records(path, read_text(path))]


def share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes) / max(len(outcomes), 1):6.1%}  ({sum(outcomes)} of {len(outcomes)})"


def fast_model(app: App) -> BackgroundModel:
    role = app.pool.roles[FAST]
    return BackgroundModel(app.pool.queues[role.server].server_state, role)


@asynccontextmanager
async def scratch_app(**changes: object) -> AsyncIterator[App]:
    """The configured models, with an empty database that is deleted afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings().model_copy(update={"data_dir": Path(folder), **changes})
        async with open_app(settings) as app:
            yield app
