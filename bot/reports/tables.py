"""What an answer from a table was computed by, in words."""

from bot.locales import Texts, catalogue
from router_core.types import Trace


def computed(trace: Trace, say: Texts) -> list[str]:
    if not (computation := trace.computation):
        return [say("tables.uncomputed")] if trace.is_uncomputed else []
    texts = catalogue(say.language).items()
    words = {key.removeprefix("gist."): text for key, text in texts if key.startswith("gist.")}
    note = say(
        "tables.computed",
        source=computation.source,
        gist=computation.gist.format_map(words),
        rows=computation.rows,
        total=say("out_of.rows", count=computation.total),
    )
    doubts = (
        say(f"tables.{each.kind}", column=each.column, example=each.example, count=each.count)
        for each in computation.doubts
    )
    return [note, *doubts]
