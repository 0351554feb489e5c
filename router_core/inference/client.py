"""What both backends share: HTTP options, error translation and a safe import of ollama."""

import json
import os
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from pydantic import ValidationError

from router_core.errors import (
    ModelError,
    ModelMissing,
    ModelTimeout,
    OutOfMemory,
    ServerUnreachable,
    StreamBroken,
)
from router_core.inference.transport import CancelSafeTransport

CONNECT_SECONDS = 5
_NO_MEMORY = re.compile(
    r"out of memory|more system memory|cudaMalloc|(?:unable|failed) to allocate"
    r"|insufficient memory|memory layout cannot|resource limitations",
    re.IGNORECASE,
)


@contextmanager
def _without_network_variables() -> Iterator[None]:
    hidden = {
        name: os.environ.pop(name)
        for name in list(os.environ)
        if name == "OLLAMA_HOST" or name.lower().endswith("_proxy")
    }
    try:
        yield
    finally:
        os.environ.update(hidden)


# Importing ollama builds a default client, which crashes on OLLAMA_HOST=::1 or a SOCKS proxy.
with _without_network_variables():
    import ollama as ollama


def http_options(url: str, silence_seconds: float | None) -> dict[str, Any]:
    # Loading the certificate store is slow, and plain HTTP has no use for it.
    is_secure = url.startswith("https:")
    tls = (
        httpx.create_ssl_context(trust_env=False)
        if is_secure
        else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    )
    return {
        "timeout": httpx.Timeout(silence_seconds, connect=CONNECT_SECONDS),
        # A proxy from the environment would capture even loopback, and see every prompt.
        "trust_env": False,
        "transport": CancelSafeTransport(tls),  # the queue limits the connections
    }


def model_error(model: str, status: int, text: str) -> ModelError:
    if status == 404 and model:
        return ModelMissing(model)
    if status in (401, 403):  # a proxy's own words may repeat the key
        return ModelError(model, "the server refused its api_key; correct it in strelka.toml")
    if _NO_MEMORY.search(text):
        return OutOfMemory(model)
    text = re.sub(r"(?i)bearer \S+", "…", text)
    return ModelError(model, " ".join(text.split()).rstrip(".")[:300])


@contextmanager
def translating_errors(url: str, model: str = "") -> Iterator[None]:
    """Raises failures as `ModelError`. A stream fails as it is read, so wrap the loop too."""
    try:
        yield
    except ollama.ResponseError as error:
        raise model_error(model, error.status_code, str(error.error)) from error
    except (ConnectionError, httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise ServerUnreachable(model, url) from error
    except (httpx.TimeoutException, TimeoutError) as error:
        raise ModelTimeout(model) from error
    except httpx.HTTPError as error:
        raise StreamBroken(model) from error
    except (json.JSONDecodeError, ValidationError) as error:
        raise ModelError(model, "its reply is not in the expected format") from error
