"""Reads Proxmox's address, token and fingerprint as people paste them. No error quotes them."""

import re
from contextlib import suppress
from ipaddress import IPv6Address
from urllib.parse import urlsplit

_PORT = 8006
_WRAPPING = " \t\r\n\u00a0\u200b\ufeff\"'`"
_TOKEN_ID = re.compile(r"[^\s:/=]+@[A-Za-z][\w.-]*![A-Za-z][\w.-]*")
_SECRET = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_TOKEN_FORM = "expected USER@REALM!ID=SECRET, such as strelka@pve!watch=SECRET"


def proxmox_address(value: str) -> str:
    """`https://HOST:PORT`, also from a bare host or from the browser's address bar."""
    value = value.strip(_WRAPPING)
    with suppress(ValueError):
        value = f"[{IPv6Address(value)}]"
    if value.lower().startswith("http://"):
        raise ValueError("Proxmox answers only over https: begin the address with https://")
    with suppress(ValueError):
        parts = urlsplit(value if "://" in value else f"https://{value}")
        host = (parts.hostname or "").encode("idna").decode()
        is_root = parts.path.split("/")[1:2] in ([], [""], ["api2"])
        is_plain = "@" not in parts.netloc and re.fullmatch(r"[\w.:-]+", host) and parts.port != 0
        if parts.scheme == "https" and is_root and is_plain:
            # Only a browser adds a fragment, and it hides only the port 443, as of a reverse proxy.
            port = parts.port or (443 if parts.fragment else _PORT)
            return f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    raise ValueError("expected an address such as https://pve.lan:8006, with no user or path")


def proxmox_api_token(value: str) -> str:
    """`USER@REALM!ID=SECRET`, also from a whole header, or from the two halves side by side."""
    value = value.strip(_WRAPPING).replace("\\!", "!")  # as it is escaped for a shell
    value = re.sub(r"(?i)^(?:authorization:\s*)?PVEAPIToken[=\s]\s*", "", value)
    if _SECRET.fullmatch(value):
        raise ValueError(f"this is only the secret, without the token's ID; {_TOKEN_FORM}")
    name, *secret = re.split(r"[\s=:]+", value.rstrip("="), maxsplit=1)
    if not (name.isascii() and name.isprintable() and _TOKEN_ID.fullmatch(name)):
        raise ValueError(_TOKEN_FORM)
    if not secret:
        raise ValueError(f"this is only the token's ID, without its secret; {_TOKEN_FORM}")
    if not _SECRET.fullmatch(secret[0]):
        raise ValueError("the secret is cut or mistyped: Proxmox shows 36 characters, a UUID")
    return f"{name}={secret[0].lower()}"


def fingerprint(value: str) -> str:
    """Pairs of capitals with colons, as Proxmox shows it. A label such as openssl's is dropped."""
    value = re.sub(r"(?i)^(?:sha-?\d+|fingerprint|[\s():=])+", "", value.strip(_WRAPPING))
    digits = re.sub(r"[\s:-]", "", value).upper()
    if not re.fullmatch(r"[0-9A-F]{64}", digits):
        is_sha1 = re.fullmatch(r"[0-9A-F]{40}", digits)
        cause = "this is a SHA-1 fingerprint; " if is_sha1 else ""
        raise ValueError(f"{cause}expected a SHA-256 fingerprint: 32 pairs such as 3F:A0:…")
    return bytes.fromhex(digits).hex(":").upper()
