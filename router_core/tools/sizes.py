"""Formats sizes for a small model: each with its unit, and with no arithmetic left to do."""


def size(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if count < 1024:
            return f"{count:.{2 if count < 10 else 1}f}".rstrip("0").rstrip(".") + f" {unit}"
        count /= 1024
    return f"{count:.2f} PiB"


def usage(free: float, used: float, total: float) -> str:
    """As in `df`, the percentage leaves out the blocks that are reserved for root."""
    share = used / (used + free) if used else 0
    return f"{size(free)} free, {size(used)} used ({share:.0%} full), {size(total)} total"
