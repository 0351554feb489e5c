"""An answer's sources on the web, and what was not fetched for it."""

from bot.locales import Texts
from bot.reports.files import explained
from router_core.prompt.escaping import escape_name
from router_core.types import Lookup, Miss, WebSource, WebUse


def web_notes(use: WebUse | None, say: Texts) -> list[str]:
    """The code lists the sources, since a small model may cite none, or make an address up."""
    if not use:
        return []
    lines = [say("web.searched", query=use.lookup.query)] if use.sources else []
    lines += (_source_line(number, each, say) for number, each in enumerate(use.sources, 1))
    return lines + [miss_line(each, use.lookup, say) for each in use.misses]


def miss_line(miss: Miss, lookup: Lookup, say: Texts) -> str:
    if refusal := miss.values.get("refusal"):
        why = explained(refusal, say)
    else:
        why = say(miss.reason, **miss.values)
    return say("web.not_searched" if lookup.query else "web.not_read", target=miss.target, why=why)


def source_objects(use: WebUse | None) -> list[dict[str, object]]:
    return [
        {"number": number, "name": each.title, "url": each.url, "date": each.date or None}
        for number, each in enumerate(use.sources if use else (), 1)
    ]


def _source_line(number: int, source: WebSource, say: Texts) -> str:
    about = [escape_name(source.title), source.date or say("web.no_date")]
    if source.is_snippet:
        about.append(say("web.snippet"))
    return f"[{number}] {' · '.join(about)}\n{source.url}"
