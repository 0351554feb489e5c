"""Which addresses may be fetched. Pure."""

import re
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from router_core.errors import Rejected
from router_core.settings.web import AllowedHost

Address = IPv4Address | IPv6Address
PORTS = {"http": 80, "https": 443}

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Not every release of Python knows these: protocol assignments, 6to4, and documentation.
_SPECIAL = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20")))
_SCHEME = re.compile(r"(?i)[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))")
LOCAL_DOMAINS = (".localhost", ".local", ".lan", ".home", ".internal", ".home.arpa")


def checked_url(link: str) -> httpx.URL:
    """Without a user's name, a password or a fragment. A link with no scheme is https."""
    try:
        url = httpx.URL(link if _SCHEME.match(link) else f"https://{link}")
        if url.scheme not in PORTS:
            raise Rejected("web.scheme")
        if not url.host or not 0 < port_of(url) < 65536:
            raise Rejected("web.malformed")
        return url.copy_with(userinfo=b"", fragment=None)
    except (httpx.InvalidURL, UnicodeError):
        raise Rejected("web.malformed") from None


def host_of(url: httpx.URL) -> str:
    """In ASCII, so that no letter of another alphabet passes for a Latin one."""
    return url.raw_host.decode()


def port_of(url: httpx.URL) -> int:
    return PORTS[url.scheme] if url.port is None else url.port


def is_public(address: Address) -> bool:
    address = _unwrapped(address)
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return False
    is_special = address.is_multicast or any(address in network for network in _SPECIAL)
    return address.is_global and not is_special


def may_connect(url: httpx.URL, address: Address, allowed: Sequence[AllowedHost]) -> bool:
    """`address` is one that the URL's host resolves to."""
    name = host_of(url).rstrip(".")
    return is_public(address) or any(
        name == each.target if isinstance(each.target, str) else _unwrapped(address) in each.target
        for each in allowed
        if each.port in (None, port_of(url))
    )


def is_plainly_private(url: httpx.URL, allowed: Sequence[AllowedHost]) -> bool:
    """Whether leave is not worth asking for. Resolving a name would already tell it to others."""
    name = host_of(url).rstrip(".")
    with suppress(ValueError):
        return not may_connect(url, ip_address(name), allowed)
    may_be_allowed = any(not isinstance(e.target, str) or e.target == name for e in allowed)
    return ("." not in name or name.endswith(LOCAL_DOMAINS)) and not may_be_allowed


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 one stands for."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address
