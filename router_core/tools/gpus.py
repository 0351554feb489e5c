"""What this host's graphics cards are doing."""

import csv
from pathlib import Path

from router_core.errors import ToolFailed
from router_core.tools.child import ProgramMissing, run_child
from router_core.tools.sizes import usage

DRM = Path("/sys/class/drm")
_AMD = "0x1002"
_VENDORS = {_AMD: "AMD", "0x10de": "NVIDIA", "0x8086": "Intel"}
_QUERY = "name,memory.free,memory.used,memory.total,utilization.gpu,temperature.gpu,power.draw"


async def gpus_report() -> str:
    cards = [card / "device" for card in sorted(DRM.glob("card*")) if "-" not in card.name]
    try:
        lines = await _nvidia()
    except ProgramMissing:
        lines = []
    except ToolFailed as error:
        if not any(_read(card / "vendor") == _AMD for card in cards):
            raise
        lines = [str(error)]
    measured = {"NVIDIA"} if lines else set()
    for card in cards:
        vendor = _VENDORS.get(_read(card / "vendor"))
        if vendor == "AMD":
            lines.append(_amd(card))
        elif vendor and vendor not in measured:
            why = (
                "nvidia-smi is missing or does not list it" if vendor == "NVIDIA" else "unsupported"
            )
            lines.append(f"{vendor} GPU ({card.parent.name}): present, no readings ({why})")
    return "\n".join(lines) or "No GPU was found: nvidia-smi lists none, and there is no AMD card."


async def _nvidia() -> list[str]:
    output = await run_child(
        ["nvidia-smi", f"--query-gpu={_QUERY}", "--format=csv,noheader,nounits"]
    )
    lines = []
    for index, row in enumerate(csv.reader(output.stdout.splitlines(), skipinitialspace=True)):
        if len(row) != len(_QUERY.split(",")):
            raise ToolFailed(f"nvidia-smi gave an unexpected answer: {', '.join(row)[:200]}.")
        free, used, total = (_number(value, 2**20) for value in row[1:4])
        busy, degrees, watts = (_number(value) for value in row[4:])
        lines.append(_line(f"{row[0]} (GPU {index})", (free, used, total), busy, degrees, watts))
    return lines


def _amd(card: Path) -> str:
    used, total = (_number(_read(card / f"mem_info_vram_{each}")) for each in ("used", "total"))
    free = None if used is None or total is None else total - used
    sensors = next(card.glob("hwmon/hwmon*"), card)
    power = _read(sensors / "power1_average") or _read(sensors / "power1_input")
    return _line(
        f"{_read(card / 'product_name') or 'AMD GPU'} ({card.parent.name})",
        (free, used, total),
        _number(_read(card / "gpu_busy_percent")),
        _number(_read(sensors / "temp1_input"), 1e-3),
        _number(power, 1e-6),
    )


def _line(
    name: str,
    memory: tuple[float | None, ...],
    busy: float | None,
    degrees: float | None,
    watts: float | None,
) -> str:
    known = [value for value in memory if value is not None]
    parts = [f"VRAM {usage(*known) if len(known) == len(memory) else 'unknown'}"]
    readings = (("load", busy, "%"), ("temperature", degrees, " °C"), ("power", watts, " W"))
    parts += [f"{what} {value:.0f}{unit}" for what, value, unit in readings if value is not None]
    return f"{name}: {'; '.join(parts)}"


def _number(text: str, scale: float = 1) -> float | None:
    try:
        return float(text) * scale
    except ValueError:
        return None


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
