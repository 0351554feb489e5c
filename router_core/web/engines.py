"""Asks the owner's SearXNG or, with none, the keyless engines of the `search` extra."""

import asyncio
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec

import httpx
from pydantic import AliasChoices, BaseModel, Field, JsonValue, ValidationError

from router_core.errors import Rejected
from router_core.settings import Settings
from router_core.text.words import has_cyrillic
from router_core.web.download import MAX_PAGE_BYTES, bounded_body, tls_context
from router_core.web.guard import checked_url

KEYLESS_ENGINES = ("duckduckgo", "startpage", "yahoo")
"""SECURITY.md names them."""
_SECONDS = 12
# SearXNG reads a word that starts so as an order: "!!" redirects, and ":fr" sets the language.
_OPERATOR = re.compile(r"(?<!\S)[!:?<]+")


class Result(BaseModel):
    url: str = Field(validation_alias=AliasChoices("url", "href"))
    title: str = ""
    snippet: str | None = Field(None, validation_alias=AliasChoices("content", "body"))
    date: str | None = Field(None, validation_alias="publishedDate")


class _Reply(BaseModel):
    results: list[JsonValue]
    unresponsive_engines: list[JsonValue] = []


def has_extra() -> bool:
    return find_spec("ddgs") is not None


def can_search(settings: Settings) -> bool:
    return bool(settings.search_url) or has_extra()


def plain_query(text: str) -> str:
    return " ".join(_OPERATOR.sub("", text).split())


async def results_for(query: str, settings: Settings) -> list[Result]:
    """Best first. Raises `Rejected` if the engine fails."""
    try:
        async with asyncio.timeout(_SECONDS):
            if settings.search_url:
                return await _from_searxng(query, settings.search_url.get_secret_value())
            return await asyncio.to_thread(_from_keyless, query, settings)
    except (TimeoutError, httpx.HTTPError, zlib.error):
        raise Rejected("web.search_down") from None


async def _from_searxng(query: str, server: str) -> list[Result]:
    """The owner's own server may be private, so no guard applies, and no redirect is followed."""
    headers, fields = {"Accept-Encoding": "gzip"}, {"q": query, "format": "json"}
    async with (
        httpx.AsyncClient(verify=tls_context(), trust_env=False, timeout=None) as client,
        client.stream("GET", f"{server}/search", params=fields, headers=headers) as response,
    ):
        if (status := response.status_code) != httpx.codes.OK:
            reasons = {403: "web.search_forbidden", 429: "web.search_limited"}
            raise Rejected(reasons.get(status, "web.search_status"), status=status)
        try:
            reply = _Reply.model_validate_json(await bounded_body(response, MAX_PAGE_BYTES))
        except ValidationError:
            raise Rejected("web.search_not_json") from None
    if reply.unresponsive_engines and not reply.results:
        raise Rejected("web.engines_down")
    return _usable(reply.results)


def _from_keyless(query: str, settings: Settings) -> list[Result]:
    from ddgs import DDGS  # an extra
    from ddgs.engines import ENGINES
    from ddgs.exceptions import DDGSException

    # Given none that it has, the library would send the query to all of its engines.
    if not (engines := ",".join(each for each in KEYLESS_ENGINES if each in ENGINES["text"])):
        raise Rejected("web.engines_down")
    proxy = settings.web_proxy.get_secret_value() if settings.web_proxy else None
    region = "ru-ru" if has_cyrillic(query) else "us-en"
    try:
        return _usable(DDGS(proxy=proxy).text(query, region=region, backend=engines))
    except DDGSException:
        raise Rejected("web.engines_down") from None


def _usable(found: Iterable[object]) -> list[Result]:
    results: dict[str, Result] = {}
    for each in found:
        with suppress(ValidationError, Rejected):
            result = Result.model_validate(each)
            url = str(checked_url(result.url))
            results.setdefault(url, result.model_copy(update={"url": url}))
    return list(results.values())
