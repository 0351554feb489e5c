"""Reads and writes JSON bodies, within limits."""

import asyncio
import json
from typing import Annotated, Any, TypeVar

from aiohttp import web
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from bot.http.refusals import Refusal, bad_request
from bot.runtime.json_lines import json_line
from router_core.text.words import storable

MAX_BODY_BYTES = 32 * 2**20
MAX_DEPTH = 64
MAX_MESSAGE_CHARS = 1_000_000
MAX_VALUES = 200_000
"""A short value takes far more memory than its bytes."""

_PARSED_ON_THE_LOOP = 2**14
"""A longer body is read in a thread, so that it holds up nobody else."""
_TOO_DEEP = f"The JSON is nested more than {MAX_DEPTH} deep. Flatten it."


class Body(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, hide_input_in_errors=True)


B = TypeVar("B", bound=Body)


def _cleaned(value: object) -> object:
    return storable(value).replace("\0", "") if isinstance(value, str) else value


def trimmed(text: str) -> str:
    """Without the blank lines around it. The first line's indentation may be that of code."""
    blank = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, blank) + 1 :].rstrip()


def within_limit(text: str) -> str:
    if len(text) > MAX_MESSAGE_CHARS:
        raise Refusal(
            413,
            "message_too_long",
            f"A message may have {MAX_MESSAGE_CHARS:,} characters. "
            "Add a longer text with `strelka docs add`, and ask about it.",
        )
    return text


Text = Annotated[str, BeforeValidator(_cleaned)]
Message = Annotated[Text, AfterValidator(within_limit)]


def json_reply(
    value: object, status: int = 200, headers: dict[str, str] | None = None
) -> web.Response:
    return web.json_response(value, status=status, headers=headers, dumps=json_line)


async def read_body(request: web.Request, shape: type[B]) -> B:
    """Whatever its Content-Type says, since `curl -d` calls everything a form."""
    data = await _bytes(request)
    if len(data) > _PARSED_ON_THE_LOOP:
        return await asyncio.to_thread(_validated, data, shape)
    return _validated(data, shape)


def _validated(data: bytes, shape: type[B]) -> B:
    value = _parsed(data)
    if not isinstance(value, dict):
        raise bad_request("The body must be a JSON object, in {braces}.")
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = ".".join(str(part) for part in first["loc"] if "[" not in str(part))
        problem = first["msg"].removeprefix("Value error, ")
        raise bad_request(f"{where}: {problem}." if where else f"{problem}.") from None


async def _bytes(request: web.Request) -> bytes:
    too_large = Refusal(
        413, "body_too_large", f"A request may have {MAX_BODY_BYTES >> 20} MiB. Send less."
    )
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise too_large
    try:
        return await request.read()
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except web.RequestPayloadError:
        raise bad_request("The body does not match its Content-Encoding or its length.") from None


def _parsed(data: bytes) -> Any:
    if _count_values(data) > MAX_VALUES:
        raise Refusal(413, "body_too_large", f"A request may hold {MAX_VALUES:,} JSON values.")
    try:
        value = json.loads(data)
    except RecursionError:
        raise bad_request(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise bad_request(f"The body is not valid JSON: {error.msg} ({where}).") from None
    except UnicodeDecodeError:
        raise bad_request("The body is not UTF-8. Encode it so.") from None
    except ValueError:
        raise bad_request("A number in the body has too many digits.") from None
    if _is_deeper(value, MAX_DEPTH):
        raise bad_request(_TOO_DEEP)
    return value


def _count_values(data: bytes) -> int:
    """Roughly, without building them: the commas and opening brackets outside strings."""
    parts = data.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"', 4 * MAX_VALUES)
    return sum(part.count(mark) for part in parts[::2] for mark in (b",", b"[", b"{"))


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inside = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(each, levels - 1) for each in inside)
