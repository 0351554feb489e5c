"""Finds a watch's address in a person's words or in their facts, and compares two. Pure."""

import re
from collections.abc import Iterable

from router_core.errors import Rejected
from router_core.text.addresses import IPV4
from router_core.text.words import terms
from router_core.web.guard import LOCAL_DOMAINS, checked_url, host_of, is_plainly_private
from router_core.web.links import links_in, without_links

_PUNCTUATION = ".,;!?…\"'«»“”<>"
_HOST = re.compile(
    rf"(?i)(?<![\w./@-])(?:(?:{IPV4}|(?:[^\W_][\w-]{{0,62}}\.){{1,8}}(?:[a-z]{{2,24}}|рф))"
    r"(?::\d{1,5})?|[a-z][\w-]{0,62}:\d{1,5})(?![\w@-])(?:/[^\s)]{0,2000})?"
)
# A country's two letters, but for those that more often end a file's name.
_NOT_A_FILE = re.compile(
    r"(?i)[:/]|\.(?:\d+|com|org|net|info|dev|app|xyz|рф|(?!sh|py|md|js|ts|db|gz|xz|rb|go|tf)[a-z]{2})$"
)
_CLAUSES = re.compile(r"[,;.] |\s(?:and|и|а)\s")


def addresses_in(text: str) -> list[str]:
    """Links, then hosts with perhaps a port and a path."""
    hosts = (each.rstrip(_PUNCTUATION) for each in _HOST.findall(without_links(text)))
    return list(dict.fromkeys((*links_in(text), *hosts)))


def address_of(name: str, facts: Iterable[str]) -> str:
    """From the first fact that has every word of the name. Empty if none is sure."""
    wanted = set(terms(name))
    for fact in facts:
        for part in _CLAUSES.split(fact) if addresses_in(fact)[1:] else [fact]:
            found = [each for each in addresses_in(part) if _is_no_file(each)]
            if found and wanted and wanted <= set(terms(part)):
                return found[0]
    return ""


def is_plainly_an_address(word: str) -> bool:
    """A bare word, such as "help", could be a host's name, but seldom is."""
    return bool(re.search(r"[.:/]|^localhost$", word.strip(_PUNCTUATION)))


def as_target(typed: str, port: int | None, *, is_a_page: bool, needs_tls: bool) -> str:
    """A page gets a scheme: http at home, and https elsewhere. Raises `Rejected`."""
    url = checked_url(target := typed.strip(_PUNCTUATION))
    if " " in target or "@" in target.split("://")[-1].partition("/")[0]:
        raise Rejected("watch.bad_target")
    if port:
        checked_url(target := f"{host_of(url)}:{port}")
    if "://" in target or not (is_a_page or "/" in target):
        return target
    needs_tls = needs_tls or target.partition("/")[0].endswith(":443")
    return f"{'http' if is_plainly_private(url, ()) and not needs_tls else 'https'}://{target}"


def is_at(address: str, target: str) -> bool:
    """Whether the target has the address's host, and its port and path if it gives them."""
    try:
        said, url = checked_url(address), checked_url(target)
    except Rejected:
        return False
    is_on_the_host = said.host.removeprefix("www.") == url.host.removeprefix("www.")
    return is_on_the_host and said.port in (None, url.port) and said.path in ("/", url.path)


def _is_no_file(address: str) -> bool:
    return address.lower().endswith(LOCAL_DOMAINS) or bool(_NOT_A_FILE.search(address))
