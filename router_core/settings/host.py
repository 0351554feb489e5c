"""Reads OLLAMA_HOST as Ollama does; its Python client accepts fewer forms."""

import ipaddress
import re
from urllib.parse import urlsplit

DEFAULT_PORT = 11434
_SCHEME_PORTS = {"http": 80, "https": 443}


def ollama_url(value: str) -> str:
    """A full URL to connect to. An address that means "listen everywhere" becomes loopback."""
    value = value.strip().strip("\"'").strip()
    scheme, has_scheme, rest = value.partition("://")
    scheme, rest = (scheme.lower(), rest) if has_scheme else ("http", value)
    if scheme not in _SCHEME_PORTS:
        raise ValueError("the address must start with http:// or https://, or with the host")
    authority, _, path = rest.partition("/")
    if "@" in authority:
        raise ValueError("a user name and password in the address are not supported")
    host, port = _split_port(authority)
    if port and not (port.isascii() and port.isdigit() and 0 < int(port) < 65536):
        raise ValueError("the port must be a number from 1 to 65535")
    port = port or str(_SCHEME_PORTS[scheme] if has_scheme else DEFAULT_PORT)
    return f"{scheme}://{_connectable(host)}:{port}/{path}".rstrip("/")


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    address = _ip_address(host)
    return address.is_loopback if address else host == "localhost"


def _split_port(authority: str) -> tuple[str, str]:
    if _ip_address(authority.strip("[]")) or ":" not in authority:
        return authority.strip("[]"), ""
    host, _, port = authority.rpartition(":")
    return host.strip("[]"), port


def _connectable(host: str) -> str:
    address = _ip_address(host or "0.0.0.0")
    if address is None:
        if not re.fullmatch(r"[\w.-]+", host):
            raise ValueError("expected a host name or an address, such as 127.0.0.1:11434")
        return host
    if address.version == 6:
        return "[::1]" if address.is_unspecified else f"[{address}]"
    return "127.0.0.1" if address.is_unspecified else str(address)


def _ip_address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
