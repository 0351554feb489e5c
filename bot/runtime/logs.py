"""Logging to standard error, with no secret in it."""

import logging
import re

# Telegram's URLs hold the token and a proxy's may hold a password; both turn up in tracebacks.
_SECRETS = re.compile(
    r"(?<=\d)(?::|%3A)[\w-]{30,}|(?<=/bot)\d+(?::|%3A)[\w-]+|(?<=://)[^/\s]+(?=@)"
)
_CHATTY_LIBRARIES = (
    "aiogram",
    "aiosqlite",
    "apscheduler",
    "asyncio",
    "ddgs",
    "httpcore",
    "httpx",
    "markdown_it",
    "primp",
    "tzlocal",
)


def redact(text: str) -> str:
    return _SECRETS.sub("<hidden>", text)


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter("%(asctime)s %(levelname)s %(message)s", "%F %T"))
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    # At lower levels these log message texts.
    for library in _CHATTY_LIBRARIES:
        logging.getLogger(library).setLevel(logging.WARNING)
