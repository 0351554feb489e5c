"""An HTTP and SOCKS5 proxy that leads to one loopback server, under any name."""

import asyncio
from contextlib import suppress


class Proxy:
    def __init__(self, target_port):
        self._target_port = target_port
        self.asked_for = []
        self.carried = b""

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._server.close()

    async def _serve(self, reader, writer):
        if await reader.readexactly(1) == b"\x05":
            await reader.readexactly((await reader.readexactly(1))[0])
            writer.write(b"\x05\x00")
            *_, kind = await reader.readexactly(4)
            await reader.readexactly(4 if kind == 1 else (await reader.readexactly(1))[0])
            self.asked_for.append(int.from_bytes(await reader.readexactly(2)))
            writer.write(b"\x05\x00\x00\x01" + bytes(6))
        else:
            request = await reader.readuntil(b"\r\n\r\n")
            self.asked_for.append(int(request.split()[1].rpartition(b":")[2]))
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._target_port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))

    async def _copy(self, reader, writer):
        try:
            with suppress(ConnectionError):
                while data := await reader.read(65536):
                    self.carried += data
                    writer.write(data)
        finally:
            writer.close()
