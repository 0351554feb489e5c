"""`POST /v1/chat/completions`, and `/v1/models`: to a client, `auto` and each role are models."""

import asyncio

from aiohttp import web

from bot.app import App
from bot.http.auth import APP, caller_of, check_rate
from bot.http.errors import ApiError, bad_request
from bot.http.openai.responder import Responder
from bot.http.openai.schemas import Completion, CompletionRequest, Model, Models
from bot.http.openai.tasks import is_client_task
from bot.http.openai.transcript import read_transcript
from bot.http.openai.writers import StreamWriter, Writer
from bot.locales import Texts
from router_core.engine.client_tasks import ClientTask
from router_core.types import ClientOptions, Role
from router_core.verify.formats import check_schema

AUTO = "auto"


async def list_models(request: web.Request) -> Models:
    return Models(
        object="list", data=[_model(name) for name in (AUTO, *request.app[APP].pool.roles)]
    )


async def get_model(request: web.Request) -> Model:
    return _model(_role_named(request.app[APP], request.match_info["id"]) or AUTO)


def _model(name: str) -> Model:
    return Model(id=name, object="model", created=0, owned_by="strelka")


def _role_named(app: App, model: str) -> Role | None:
    """Returns None for `auto`, which leaves the choice to the router."""
    if (role := Role(model.upper())) in app.pool.roles:
        return role
    if model.lower() != AUTO:
        names = ", ".join([AUTO, *app.pool.roles])
        raise ApiError(404, "model_not_found", f"There is no such model. Ask for one of {names}.")
    return None


async def complete(
    request: web.Request, body: CompletionRequest
) -> Completion | web.StreamResponse:
    app, caller = request.app[APP], await caller_of(request, body.user)
    role, schema = _role_named(app, body.model), body.answer_schema
    transcript = await asyncio.to_thread(
        read_transcript, body.messages, with_commands=schema is None
    )
    is_task = is_client_task(body, transcript, request.headers)
    check_rate(request, caller, is_client_task=is_task)
    if schema is not None:
        await asyncio.to_thread(check_schema, schema)
        if transcript.begun:
            raise bad_request("The rest of an answer cannot keep to a response_format.")
    options = ClientOptions(transcript.system, body.sampling, schema)

    async def work(writer: Writer) -> Completion:
        if not is_task:
            return await Responder(request, caller, transcript, role, options, writer).run()
        task = ClientTask(transcript.question.text, options, writer.watch)
        answer, is_finished = await app.background_work.run_client_task(task)
        return writer.completion(writer.conclude(answer), is_finished=is_finished)

    if not body.stream:
        return await work(Writer(role or AUTO))
    writer = StreamWriter(
        role or AUTO,
        say=Texts.for_text(transcript.question.text),
        with_usage=bool(body.stream_options and body.stream_options.include_usage),
        with_drafts=schema is None,  # two drafts would not be JSON
    )
    return await writer.send(request, work(writer))
