"""Reads a link as a file, and a search's best results as pages."""

import asyncio
import mimetypes
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from urllib.parse import quote

from cachetools import TTLCache

from router_core.documents.chunking import PASSAGE_CHARS
from router_core.documents.parsed import MAX_MEGABYTES, as_refusals, clean
from router_core.documents.reading import plain_name, read
from router_core.documents.terms import indexed
from router_core.errors import Rejected
from router_core.isolation.worker import Worker
from router_core.rate_limit import RateLimit
from router_core.settings import Settings
from router_core.text.file_names import is_structured
from router_core.types import Scope, WebSource, utc_now
from router_core.types.files import ParsedFile, Refused
from router_core.waiting import wait_for
from router_core.web.article import Article, read_article, short_title, warm_up
from router_core.web.download import Download, download
from router_core.web.engines import Result, results_for
from router_core.web.guard import host_of
from router_core.web.passages import FoundPage

PAGES_READ = 4
_LINK_SECONDS, _RESULT_SECONDS, _PARSING_SECONDS = 30, 6, 10
_RESULT_PARSING_SECONDS = 4
_PASSAGES_RANKED = 300
_ADDRESS_CHARS, _NAME_CHARS = 200, 100
_RECENT_SEARCHES, _RECENT_SECONDS = 16, 900


class WebClient:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._rate = RateLimit(settings.web_rate_limit)
        self.parser = Worker(warm_up, seconds=_PARSING_SECONDS, megabytes=MAX_MEGABYTES)
        self.recent: TTLCache[tuple[Scope, str], list[FoundPage]] = TTLCache(
            _RECENT_SEARCHES, _RECENT_SECONDS
        )
        """By query, so that another answer to a question fetches nothing."""

    async def aclose(self) -> None:
        await self.parser.aclose()

    async def read_link(self, link: str, person: str) -> ParsedFile:
        """Raises `Rejected`, or `Refused` as for any file."""
        self._admit(person)
        got = await download(link, self.settings, _LINK_SECONDS)
        if got.is_page:
            return (await self._article(got, str(got.url)[:_ADDRESS_CHARS])).file
        return await asyncio.to_thread(read, _file_name(got), got.body)

    async def search(self, query: str, person: str) -> list[Result]:
        self._admit(person)
        if not (results := await results_for(query, self.settings)):
            raise Rejected("web.no_results")
        return results[:PAGES_READ]

    async def read_results(self, results: Sequence[Result]) -> list[FoundPage]:
        """Side by side. Of a page that cannot be read, the engine's snippet is taken."""
        pages = [page for page in await asyncio.gather(*map(self._found, results)) if page]
        if not pages:
            raise Rejected("web.no_results")
        return pages

    def _admit(self, person: str) -> None:
        if not self._rate.admits(person, utc_now()):
            raise Rejected("web.too_often", limit=self.settings.web_rate_limit)
        self.parser.start()

    async def _found(self, result: Result) -> FoundPage | None:
        # Brackets in an address could make an image of it, in a client that reads Markdown.
        origin, path = re.split(r"(?<![:/])(?=[/?])|$", result.url, maxsplit=1)
        url = origin + re.sub(r"[\[\]<>]", lambda found: quote(found[0]), path)
        date = day[0] if (day := re.match(r"\d{4}-\d\d-\d\d", result.date or "")) else ""
        with suppress(Rejected, Refused, TimeoutError):
            got = await download(result.url, self.settings, _RESULT_SECONDS, only_text=True)
            if got.is_page:
                article = await wait_for(self._article(got), _RESULT_PARSING_SECONDS)
                texts = [each.text for each in article.file.chunks[:_PASSAGES_RANKED]]
                index = [terms for terms, _ in article.file.index[:_PASSAGES_RANKED]]
                return FoundPage(WebSource(url, article.title, article.date or date), texts, index)
        snippet = clean((result.snippet or "")[:PASSAGE_CHARS]).strip()
        source = WebSource(url, short_title(result.title or url), date, is_snippet=True)
        return FoundPage(source, [snippet], [indexed(snippet)]) if snippet else None

    async def _article(self, got: Download, address: str = "") -> Article:
        with as_refusals():
            reading = partial(read_article, got.body, got.charset, host_of(got.url), address)
            return await self.parser.call(reading)


def _file_name(got: Download) -> str:
    """The readers go by a name's ending, which an address such as /export?id=7 does not have."""
    path = PurePosixPath(got.file_name or got.url.path)
    name = plain_name(path.name or host_of(got.url))[-_NAME_CHARS:]
    ending = mimetypes.guess_extension(got.media_type) or ""
    is_telling = is_structured(ending) or ending in (".pdf", ".csv", ".png", ".jpg")
    return name + ending if is_telling and not name.lower().endswith(ending) else name
