"""Finds the links in a message. Pure."""

import re

_HOST = r"(?:[^\W_][\w-]{0,62}\.){1,8}(?:[a-z]{2,24}|рф)"
_LINK = re.compile(
    rf"(?i)(?:(?<![a-z+])https?://[\w\[]|(?<![\w@./:=-])(?:www\.{_HOST}|{_HOST}/))"
    r"[^\s<>\"«»“”`]{0,2000}"
)
_BARE_HOST = re.compile(rf"(?i){_HOST}|[a-z][a-z\d+.-]{{1,20}}://\S+")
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


def is_one_address(text: str) -> bool:
    """A host's name alone counts too, and so does an address of any scheme."""
    return bool(_BARE_HOST.fullmatch(text))


def without_embeds(piece: str, before: str) -> str:
    """Breaks Markdown's images and hidden links in the next piece of an answer.

    A page could have the model write one, and a client would load its address unasked.
    """
    last = before[-1:]
    return re.sub(r"(?<=\])(?=[(:])", " ", last + piece)[len(last) :]


def _trimmed(link: str) -> str:
    """Without the sentence's own punctuation. A bracket that the link has opened stays."""
    link = link.partition("](")[0]
    while True:
        last = link[-1]
        is_unopened = last in _BRACKETS and link.count(last) > link.count(_BRACKETS[last])
        if not (is_unopened or last in ".,;:!?…'’*"):
            return link
        link = link[:-1]
