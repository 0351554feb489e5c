"""Reads STRELKA_WEB_ALLOW and STRELKA_SEARCH_URL."""

import re
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_network
from urllib.parse import urlsplit


@dataclass(frozen=True)
class AllowedHost:
    target: str | IPv4Network | IPv6Network
    """A host's name, or a network."""
    port: int | None = None
    """None allows any."""


def allowed_host(entry: str) -> AllowedHost:
    with suppress(ValueError):
        return AllowedHost(ip_network(entry, strict=False))
    with suppress(ValueError):
        parts = urlsplit(entry if "://" in entry else f"//{entry}")
        host = (parts.hostname or "").rstrip(".")
        if parts.path in ("", "/"):
            if re.fullmatch(r"[\w.-]*[^\W\d][\w-]*", host):
                return AllowedHost(host.encode("idna").decode(), parts.port)
            return AllowedHost(ip_network(host), parts.port)
    raise ValueError(
        f"{entry} is no host or network; expected a list such as wiki.lan,10.0.0.5:8080,10.1.0.0/16"
    )


def search_server(value: str) -> str:
    """The server's base address, also from that of its search page."""
    with suppress(ValueError):
        parts = urlsplit(value if "://" in value else f"http://{value}")
        is_one_word = len(value.split()) == 1
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_one_word:
            path = parts.path.rstrip("/").removesuffix("/search")
            return f"{parts.scheme}://{parts.netloc}{path}"
    raise ValueError("expected the address of a SearXNG, such as http://127.0.0.1:8888")
