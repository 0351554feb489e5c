"""`POST /alerts`, and `POST /message` in Gotify's protocol."""

import asyncio
import json
from contextlib import suppress
from urllib.parse import parse_qsl

from aiohttp import web

from bot.http.auth import APP
from bot.http.bodies import read_bytes
from bot.http.errors import ApiError, bad_request
from bot.http.schemas import Schema
from router_core.text.decoding import decode
from router_core.threads import off_loop_if_long
from router_core.types import utc_now
from router_core.types.watching import NewAlert
from router_core.watch.formats import alerts_in

MAX_ALERT_BYTES = 4 * 2**20


class Accepted(Schema):
    accepted: int
    """How many alerts were stored. A job's report counts as none."""


class GotifyMessage(Schema):
    id: int
    appid: int
    title: str
    message: str
    date: str


async def post_alerts(request: web.Request) -> Accepted:
    alerts = request.app[APP].use_cases.alerts
    if (job := request.query.get("job")) is not None:
        if not await alerts.report(job):
            raise ApiError(404, "no_such_job", "No watch waits for it. Send `/watch job NAME`.")
        return Accepted(accepted=0)
    await asyncio.shield(alerts.receive(found := await _read(request)))
    return Accepted(accepted=len(found))


async def post_message(request: web.Request) -> GotifyMessage:
    if not (found := await _read(request)):
        raise bad_request("Expected `message`, as JSON or a form.")
    number = await asyncio.shield(request.app[APP].use_cases.alerts.receive(found))
    last, date = found[-1], utc_now().isoformat()
    return GotifyMessage(id=number, appid=1, title=last.title, message=last.text, date=date)


async def _read(request: web.Request) -> list[NewAlert]:
    if request.content_type == "multipart/form-data":
        try:
            form = await request.clone(client_max_size=MAX_ALERT_BYTES).post()
        except (ValueError, LookupError):
            raise bad_request("The form does not match its Content-Type.") from None
        fields = {name: value for name, value in form.items() if isinstance(value, str)}
        return await asyncio.to_thread(alerts_in, fields)
    data = await read_bytes(request, MAX_ALERT_BYTES)
    return await off_loop_if_long(len(data), _parsed, data, request.content_type)


def _parsed(data: bytes, content_type: str) -> list[NewAlert]:
    """`curl -d` calls everything a form, and a broken alert is better told than refused."""
    text = decode(data, errors="replace")
    body: object = text
    if text.lstrip().startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            body = json.loads(text, strict=False)
    elif "form" in content_type and "message" in (form := dict(parse_qsl(text))):
        body = form
    return alerts_in(body)
