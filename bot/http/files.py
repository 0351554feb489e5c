"""A JSON reply that carries files of any size."""

import base64
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress

from aiohttp import web

from bot.commands.call import File
from bot.http.asking import APP
from bot.runtime.json_lines import json_line
from bot.runtime.spooling import chunks_of, spooled


async def reply_with_files(
    request: web.Request, fields: dict[str, object], files: Sequence[File]
) -> web.StreamResponse:
    """`fields`, and then `"files": [{"name", "base64"}]`, sent a chunk at a time."""
    folder, response = request.app[APP].settings.data_dir, web.StreamResponse()
    response.content_type, response.charset = "application/json", "utf-8"
    async with AsyncExitStack() as stack:
        # All are written first, while a failure can still be given its status.
        streams = [await stack.enter_async_context(spooled(f.write_to, folder)) for f in files]
        with suppress(ConnectionResetError):
            await response.prepare(request)
            await response.write(f'{json_line(fields)[:-1]}, "files": ['.encode())
            for number, (file, stream) in enumerate(zip(files, streams, strict=True)):
                comma, name = ", " if number else "", json_line(file.name)
                await response.write(f'{comma}{{"name": {name}, "base64": "'.encode())
                async for chunk in chunks_of(stream, 0, stream.tell()):
                    await response.write(base64.b64encode(chunk))
                await response.write(b'"}')
            await response.write_eof(b"]}")
    return response
