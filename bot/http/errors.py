"""Turns every failure into a status and one JSON shape, which OpenAI's clients read too."""

import logging
from http import HTTPStatus

from aiohttp import web

from bot.http.schemas import Error, MessageTooLong, Problem
from bot.locales import Texts
from bot.reports.turns import announce
from bot.runtime.logs import redact
from router_core.errors import InputError, ModelError, StrelkaError, WrongFormat
from router_core.events import Failed

log = logging.getLogger(__name__)

_MODEL_STATUSES = {
    "busy": 429,
    "blind": 400,
    "no_text": 400,
    "unreachable": 503,
    "missing": 503,
    "timeout": 504,
}


class ApiError(Exception):
    def __init__(
        self, status: int, code: str, message: str, headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.headers = status, code, headers or {}

    @property
    def body(self) -> Error:
        kind = "invalid_request_error" if self.status < 500 else "server_error"
        return Error(error=Problem(message=str(self), type=kind, code=self.code))


def bad_request(message: str) -> ApiError:
    return ApiError(400, "bad_request", message)


def error_of_turn(failed: Failed) -> ApiError:
    if isinstance(failed.error, WrongFormat):  # it has been tried again already
        return ApiError(502, "not_json", str(failed.error), {"x-should-retry": "false"})
    kind = failed.error.kind if failed.error else "stopped"
    status = _MODEL_STATUSES.get(kind, 502) if failed.error else 409
    # A client that retried by itself would call the turn's tools again.
    headers = {"x-should-retry": "false"} if failed.tools or not failed.error else {}
    return ApiError(status, f"model_{kind}", redact(announce(failed, Texts())), headers)


def as_api_error(error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case web.HTTPException(status=status):
            allowed = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else {}
            message = f"{error.reason}. GET /openapi.json lists the routes."
            return ApiError(status, HTTPStatus(status).name.lower(), message, allowed)
        case MessageTooLong():
            return ApiError(413, "message_too_long", str(error))
        case InputError():
            return bad_request(str(error))
        case ModelError():
            return error_of_turn(Failed(error))
        case StrelkaError():
            log.error("%s", error)
            return ApiError(503, "unavailable", redact(str(error)))
    log.error("An HTTP request has failed.", exc_info=error)
    return ApiError(500, "internal_error", "Strelka has failed. Its log says where.")
