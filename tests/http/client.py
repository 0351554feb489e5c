"""The API on a free port, and a client that holds every reply to the OpenAPI description."""

import copy
import re
from contextlib import asynccontextmanager
from functools import cache

import aiohttp
import jsonschema
import openai
from yarl import URL

from bot.app import open_app
from bot.http.routes import describe
from bot.http.server import serving
from bot.setup.process import free_url
from router_core.settings import load_settings

TOKEN = "a-long-secret-for-the-tests"
GUEST_TOKEN = "another-long-secret-for-guests"
description = cache(describe)


class Api:
    def __init__(self, session, url, app=None):
        self.session, self.url, self.app = session, url, app
        self.openai = openai.AsyncOpenAI(
            base_url=f"{url}/v1",
            api_key=TOKEN,
            max_retries=0,
            http_client=openai.DefaultAsyncHttpxClient(trust_env=False, verify=False),
        )

    def as_guest(self, name=None):
        """Its `/v1` requests have the guests' token, and name the user as Open WebUI does."""
        guest, headers = copy.copy(self), {"X-OpenWebUI-User-Id": name} if name else {}
        guest.openai = self.openai.with_options(api_key=GUEST_TOKEN, default_headers=headers)
        return guest

    async def send(self, method, path, body=None, status=200, **options):
        options.setdefault("headers", {"Authorization": f"Bearer {TOKEN}"})
        async with self.session.request(method, self.url + path, json=body, **options) as reply:
            self.headers, text = reply.headers, await reply.text()
            assert reply.status == status, text
            if reply.content_type != "application/json":
                return text
            value = await reply.json()
        _check_shape(method, path, status, value)
        return value if status == 200 else value["error"]

    async def get(self, path, **options):
        return await self.send("GET", path, **options)

    async def post(self, path, body=None, **options):
        return await self.send("POST", path, body, **options)

    async def chat(self, message, session_id="s1", **options):
        return await self.post("/chat", {"message": message, "session_id": session_id}, **options)

    async def complete(self, *texts, system=None, model="auto", **options):
        """The texts are the user's and the assistant's in turn."""
        messages = [{"role": "system", "content": system}] if system else []
        for number, text in enumerate(texts):
            messages.append({"role": ("user", "assistant")[number % 2], "content": text})
        return await self.openai.chat.completions.create(model=model, messages=messages, **options)

    async def said(self, *texts, **options):
        if not options.get("stream"):
            return (await self.complete(*texts, **options)).choices[0].message.content
        chunks = [chunk async for chunk in await self.complete(*texts, **options)]
        return "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)

    async def sessions(self):
        return await self.app.store.sessions.count_stored()

    async def talk(self, *questions, after=(), keeping=99):
        """All that was said. Each request has the last `keeping` exchanges."""
        said = list(after)
        for question in questions:
            said += [question, await self.said(*said[-2 * keeping :], question)]
        return said

    async def erase_me(self, *said):
        said = await self.talk("/erase_me", after=said)
        return await self.talk(re.search(r"/erase_me \d+", said[-1])[0], after=said)


def _check_shape(method, path, status, value):
    components = description()["components"]
    route = description()["paths"].get(re.sub(r"(?<=memory/).*|(?<=models/).*", "{id}", path))
    if status != 200:
        schema = components["schemas"]["Error"]
    elif route:
        schema = route[method.lower()]["responses"]["200"]["content"]["application/json"]["schema"]
    else:
        return
    jsonschema.Draft202012Validator(schema | {"components": components}).validate(value)
    if name := schema.get("$ref", "").rpartition("/")[2]:
        assert value.keys() <= components["schemas"][name]["properties"].keys()


def turn_on(configure):
    url = free_url()
    configure(http_port=URL(url).port, http_token=TOKEN)
    return url


@asynccontextmanager
async def client_of(url, app=None):
    async with aiohttp.ClientSession() as session, (api := Api(session, url, app)).openai:
        yield api


@asynccontextmanager
async def running_api(configure):
    url = turn_on(configure)
    configure(guest_token=GUEST_TOKEN)
    async with open_app(load_settings()) as app, serving(app), client_of(url, app) as api:
        yield api
