"""Finds the links in a message. Pure."""

import mimetypes
import re

from router_core.text.addresses import IPV4
from router_core.web.guard import LOCAL_DOMAINS

_HOST = r"(?:[^\W_][\w-]{0,62}\.){1,8}(?:[a-z]{2,24}|рф)"
_LINK = re.compile(
    rf"(?i)(?:(?<![a-z+])https?://[\w\[]|(?<![\w@./:=-])(?:www\.{_HOST}|{_HOST}/))"
    r"[^\s<>\"«»“”`]{0,2000}"
)
_ADDRESS = re.compile(
    rf"(?i)(?P<scheme>[a-z][a-z\d+.-]{{1,20}}://)\S+"
    rf"|(?:(?P<ip>{IPV4}|localhost)|(?P<host>{_HOST}))(?P<rest>(?::\d+)?(?:[/?]\S*)?)"
)
_FILE_ENDINGS = mimetypes.MimeTypes().types_map[True]
_BRACKETS = {")": "(", "]": "[", "}": "{"}


def links_in(text: str) -> list[str]:
    return list(dict.fromkeys(_trimmed(found) for found in _LINK.findall(text)))


def without_links(text: str, stand_in: str = "") -> str:
    def replaced(found: re.Match[str]) -> str:
        return stand_in + found[0].removeprefix(_trimmed(found[0]))

    return _LINK.sub(replaced, text).strip()


def is_explicit(link: str) -> bool:
    """Without a scheme it may be something else, as docker.io/nginx or node.js/express are."""
    return link.lower().startswith(("http://", "https://", "www."))


def address_at_start(text: str) -> str:
    """The first word of a command's argument, if it is an address in any form, with a scheme."""
    first, *rest = text.split(maxsplit=1) or [""]
    if not (found := _ADDRESS.fullmatch(first := first and _trimmed(first))):
        return ""
    if found["scheme"]:
        return first
    is_local = found["ip"] or found["host"].lower().endswith(LOCAL_DOMAINS)
    # A name alone may be a product's, as Node.js is, or a word of a query.
    is_a_file = f".{first.rpartition('.')[2].lower()}" in _FILE_ENDINGS
    if not (is_local or found["rest"]) and (rest or is_a_file):
        return ""
    return f"{'http' if is_local else 'https'}://{first}"


def _trimmed(link: str) -> str:
    """Without the sentence's own punctuation. A bracket that the link has opened stays."""
    link = link.partition("](")[0]
    core = link.rstrip(".,;:!?…'’*)]}")
    for closing in link[len(core) :]:
        if core.count(_BRACKETS.get(closing, closing)) <= core.count(closing):
            break
        core += closing
    return core
