"""Who a request speaks for: the owner, or a user of a client that several people share."""

import hmac
from contextlib import suppress
from dataclasses import dataclass, replace

from aiohttp import BasicAuth, web
from pydantic import SecretStr

from bot.app import App, owner_chat
from bot.http.errors import ApiError, bad_request
from router_core.rate_limit import RateLimit
from router_core.types import GLOBAL, ChatContext, utc_now
from router_core.types.chats import guest_scope

USER_HEADER = "X-OpenWebUI-User-Id"
ALERT_PATHS = ("/alerts", "/message")
MAX_NAME_CHARS = 200
APP = web.AppKey("app", App)
GUEST_RATE = web.AppKey("guest_rate", RateLimit)


@dataclass(frozen=True)
class Caller:
    chat: ChatContext
    """Their chat, with no session chosen."""
    guest_name: str | None = None
    """Set whenever the guest token was used, even by the owner."""

    @property
    def is_admin(self) -> bool:
        return self.guest_name is None


def check_token(request: web.Request) -> None:
    settings = request.app[APP].settings
    if _has_token(request, settings.http_token):
        return
    if request.path in ALERT_PATHS:
        check_alert_token(request)
        return
    if not _has_token(request, settings.guest_token):
        raise ApiError(
            401,
            "invalid_api_key",
            "Send the header `Authorization: Bearer TOKEN`, with STRELKA_HTTP_TOKEN's value, "
            "or on /v1 with STRELKA_GUEST_TOKEN's.",
            {"WWW-Authenticate": "Bearer"},
        )
    if not request.path.startswith("/v1/"):
        problem = "STRELKA_GUEST_TOKEN opens only /v1. This route needs STRELKA_HTTP_TOKEN."
        raise ApiError(403, "forbidden", problem)


def check_alert_token(request: web.Request) -> None:
    """In each of the ways in which monitoring programs can send one."""
    headers = request.headers
    given = [_bearer(request), headers.get("X-Gotify-Key", ""), request.query.get("token", "")]
    with suppress(ValueError):
        given.append(BasicAuth.decode(headers.get("Authorization", "")).password)
    if not any(_is(request.app[APP].settings.alert_token, each) for each in given):
        problem = (
            "Send STRELKA_ALERT_TOKEN's value as a bearer token, in X-Gotify-Key or as ?token=."
        )
        raise ApiError(401, "invalid_api_key", problem, {"WWW-Authenticate": "Bearer"})


async def caller_of(request: web.Request, user: object) -> Caller:
    """`user` is the body's. The header outranks it, since a client's users can shape the body."""
    app = request.app[APP]
    if _has_token(request, app.settings.http_token):
        return Caller(await http_chat(app))
    name = request.headers.get(USER_HEADER) or user
    if not (isinstance(name, str) and name.strip()):
        raise ApiError(
            400,
            "user_required",
            f"With STRELKA_GUEST_TOKEN, a request must name its user, in the header {USER_HEADER} "
            "or the field `user`. Start Open WebUI with ENABLE_FORWARD_USER_INFO_HEADERS=true.",
        )
    if len(name) > MAX_NAME_CHARS or not name.isprintable():
        raise bad_request(f"A user's id may have up to {MAX_NAME_CHARS} printable characters.")
    return Caller(await _guest_chat(app, name), name)


def check_rate(request: web.Request, caller: Caller, *, is_client_task: bool) -> None:
    """A client's own requests, several to each message, are counted apart from the person's."""
    counter = f"{caller.chat.person} tasks" if is_client_task else caller.chat.person
    if not (caller.is_admin or request.app[GUEST_RATE].admits(counter, utc_now())):
        limit = request.app[APP].settings.rate_limit
        problem = f"Each user may send {limit} messages a minute. Wait, and send it again."
        raise ApiError(429, "rate_limit_exceeded", problem)


async def http_chat(app: App, session_id: str = "") -> ChatContext:
    return owner_chat("http", session_id, await app.owner_id())


async def _guest_chat(app: App, name: str) -> ChatContext:
    scope = guest_scope(name)
    if name != app.settings.guest_owner:
        return ChatContext("guest", "", scope, scope, (scope, GLOBAL))
    # The owner also keeps what they saved here before they said which user they are.
    owner = await http_chat(app)
    return replace(owner, readable=(*owner.readable, scope))


def _has_token(request: web.Request, token: SecretStr | None) -> bool:
    return _is(token, _bearer(request))


def _bearer(request: web.Request) -> str:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    return given if scheme.lower() == "bearer" else ""


def _is(token: SecretStr | None, given: str) -> bool:
    wanted = token.get_secret_value().encode() if token else b""
    sent = given.strip().encode(errors="surrogateescape")
    return bool(wanted) and hmac.compare_digest(sent, wanted)
