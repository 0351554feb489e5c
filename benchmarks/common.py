"""What the benchmarks share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from router_core.importers.records import json_records
from router_core.textfiles import read_text

DATA = Path(__file__).with_name("data")


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    return [record.fields() for record in json_records(path, read_text(path))]


def share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes) / len(outcomes):6.1%}  ({sum(outcomes)} of {len(outcomes)})"
