"""A web site, which also answers as a SearXNG does."""

import inspect

from aiohttp import web

from tests.doubles.server import LoopbackServer

MENU = "<nav><a href='/'>Home</a> <a href='/shop'>Gift shop</a> <a href='/jobs'>Careers</a></nav>"
FOOTER = "<footer><p>All rights reserved.</p><a href='/terms'>Terms of use</a></footer>"


def page(title, body, date="", head=""):
    dated = f"<meta property='article:published_time' content='{date}'>" if date else ""
    return (
        f"<!doctype html><html><head><title>{title}</title>{dated}{head}</head><body>{MENU}"
        f"<article><h1>{title}</h1>{body}</article>{FOOTER}</body></html>"
    )


def redirect(location, **headers):
    return lambda _: web.Response(status=302, headers={"Location": location, **headers})


def served(body, content_type="text/html", status=200, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda _: web.Response(
        body=body, status=status, headers={"Content-Type": content_type, **headers}
    )


class Site(LoopbackServer):
    def __init__(self):
        self.pages = {}
        """By path: HTML, or a function of the request."""
        self.results = []
        self.requests = []

    def add(self, path, content):
        self.pages[f"/{path}"] = content
        return f"{self.url}/{path}"

    def finds(self, *urls, **fields):
        self.results += ({"url": url, "title": "A result", **fields} for url in urls)

    @property
    def paths(self):
        return [request.path for request in self.requests]

    @property
    def queries(self):
        return [request.query["q"] for request in self.requests if request.path == "/search"]

    async def handle(self, request):
        self.requests.append(request)
        content = self.pages.get(request.path)
        if content is None and request.path == "/search":
            return web.json_response({"results": self.results})
        if content is None:
            return web.Response(status=404)
        if isinstance(content, str):
            return web.Response(text=content, content_type="text/html")
        response = content(request)
        return await response if inspect.isawaitable(response) else response
