"""What the doubles share: an HTTP server on loopback, and a way to wait for something."""

import asyncio

from aiohttp import web


class LoopbackServer:
    port = 0

    async def handle(self, request):
        raise NotImplementedError

    async def start(self):
        """After a `stop`, it comes back on the same port."""
        app = web.Application(client_max_size=2**24)
        app.router.add_route("*", "/{path:.*}", self.handle)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        self.port = self._runner.addresses[0][1]

    async def stop(self):
        await self._runner.cleanup()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()


class FileServer(LoopbackServer):
    def __init__(self, files):
        self.files = files

    async def handle(self, request):
        body = self.files.get(request.match_info["path"])
        return web.Response(status=404) if body is None else web.Response(body=body)


async def until(condition, seconds=20):
    async with asyncio.timeout(seconds):
        while not (result := condition()):
            await asyncio.sleep(0.005)
    return result
