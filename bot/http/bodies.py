"""Reads a request's JSON within limits, and writes a reply's."""

import asyncio
import base64
import json
import re
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from itertools import accumulate
from pathlib import Path

from aiohttp import web
from pydantic import ValidationError

from bot.commands.call import File
from bot.http.errors import ApiError, bad_request
from bot.http.schemas import Schema
from bot.runtime.json_lines import json_line
from bot.runtime.spooling import chunks_of, spooled

MAX_BODY_BYTES = 32 * 2**20
MAX_DEPTH = 64
MAX_VALUES = 200_000
"""A short value takes far more memory than its bytes."""

_PARSED_ON_THE_LOOP = 2**14
"""A longer body is read in a thread, so that it holds up nobody else."""
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_LONE_SURROGATE = re.compile(
    rb"\\u[dD](?:[89abAB]..(?!\\u[dD][c-fC-F])|(?<!\\u[dD][89abAB]..\\u[dD])[c-fC-F]..)"
)


async def read_body(request: web.Request, schema: type[Schema]) -> Schema:
    """Ignores the Content-Type, since `curl -d` calls everything a form."""
    data = await read_bytes(request, MAX_BODY_BYTES)
    if len(data) > _PARSED_ON_THE_LOOP:
        return await asyncio.to_thread(_validated, data, schema)
    return _validated(data, schema)


async def read_bytes(request: web.Request, limit: int) -> bytes:
    too_large = ApiError(413, "body_too_large", f"A request may have {limit >> 20} MiB. Send less.")
    if (request.content_length or 0) > limit:
        raise too_large
    try:
        return await request.clone(client_max_size=limit).read()
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except web.RequestPayloadError:
        raise bad_request("The body does not match its Content-Encoding or its length.") from None


def _validated(data: bytes, schema: type[Schema]) -> Schema:
    try:
        body = bytearray(data.decode(json.detect_encoding(data)), "utf-8")
    except UnicodeDecodeError:
        raise bad_request("The body is not UTF-8. Encode it so.") from None
    masked = body.replace(rb"\\", b"__")  # each backslash that is left begins an escape
    _check_size(masked)
    # A client that cuts an emoji in two sends half a surrogate pair, which pydantic refuses.
    # As a NUL, it is dropped from a text, and refused in a name.
    for escape in _LONE_SURROGATE.finditer(masked):
        body[escape.start() : escape.end()] = rb"\u0000"
    try:
        return schema.model_validate_json(body)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = ".".join(str(part) for part in first["loc"] if "[" not in str(part))
        problem = first["msg"].removeprefix("Value error, ")
        raise bad_request(f"{where}: {problem}." if where else f"{problem}.") from None


def _check_size(masked: bytearray) -> None:
    """Goes by the commas and brackets outside strings, so that no value is built."""
    outside = b"".join(masked.replace(rb"\"", b"").split(b'"', 4 * MAX_VALUES)[::2])
    if sum(map(outside.count, b",[{")) > MAX_VALUES:
        raise ApiError(413, "body_too_large", f"A request may hold {MAX_VALUES:,} JSON values.")
    brackets = outside.translate(None, _NOT_BRACKETS)[: 2 * MAX_VALUES]
    if max(accumulate(1 if each in b"[{" else -1 for each in brackets), default=0) > MAX_DEPTH:
        raise bad_request(f"The JSON is nested more than {MAX_DEPTH} deep. Flatten it.")


def json_reply(
    reply: Schema, status: int = 200, headers: dict[str, str] | None = None
) -> web.Response:
    return web.json_response(text=json_line(as_json(reply)), status=status, headers=headers)


def as_json(reply: Schema) -> dict[str, object]:
    return reply.model_dump(exclude_unset=True)


async def reply_with_files(
    request: web.Request, reply: Schema, files: Sequence[File], folder: Path
) -> web.StreamResponse:
    """Adds `files` to the reply. They are spooled in `folder`, and sent a chunk at a time."""
    response = web.StreamResponse()
    response.content_type, response.charset = "application/json", "utf-8"
    async with AsyncExitStack() as stack:
        # All are written first, while a failure can still be given its status.
        streams = [await stack.enter_async_context(spooled(f.write_to, folder)) for f in files]
        with suppress(ConnectionResetError):
            await response.prepare(request)
            await response.write(f'{json_line(as_json(reply))[:-1]}, "files": ['.encode())
            for number, (file, stream) in enumerate(zip(files, streams, strict=True)):
                comma, name = ", " if number else "", json_line(file.name)
                await response.write(f'{comma}{{"name": {name}, "base64": "'.encode())
                async for chunk in chunks_of(stream, 0, stream.tell()):
                    await response.write(base64.b64encode(chunk))
                await response.write(b'"}')
            await response.write_eof(b"]}")
    return response
