"""`GET /health`, and `GET /metrics` for Prometheus."""

import asyncio

from aiohttp import web
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)

from bot.app import App
from bot.http.auth import APP, http_chat
from bot.http.schemas import Health
from bot.jobs.monitoring import find_incidents
from bot.locales import Texts
from bot.runtime.logs import redact
from router_core import __version__
from router_core.errors import ModelError
from router_core.events import Failed, Finished
from router_core.types import CallOutcome, Trace
from router_core.waiting import wait_for

_SECONDS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300)
_ASK_SECONDS = 3


async def health(request: web.Request) -> Health:
    """Its first seven fields are those that RAMBA publishes."""
    app = request.app[APP]
    incidents, loaded = await asyncio.gather(find_incidents(app, _ASK_SECONDS), _loaded(app))
    return Health(
        router="degraded" if incidents else "ok",
        version=__version__,
        ollama_loaded_models=loaded,
        sessions=await app.store.sessions.count_open(),
        sessions_memory=app.engine.busy_sessions,
        sessions_persistent=await app.store.sessions.count_stored(),
        memory_facts=await app.store.facts.count(scopes=(await http_chat(app)).readable),
        problems=[redact(incident.as_broken(Texts())) for incident in incidents.values()],
    )


async def _loaded(app: App) -> list[str]:
    try:
        return sorted(await wait_for(app.server.loaded(), _ASK_SECONDS))
    except (ModelError, TimeoutError):
        return []  # the problems say why


class Metrics:
    """Counts the turns of every front end. No label names a person, a chat or a text."""

    def __init__(self, app: App) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._app = app
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"strelka_{name}", about, labels, registry=registry)

        def gauge(name: str, about: str, *labels: str) -> Gauge:
            return Gauge(f"strelka_{name}", about, labels, registry=registry)

        def seconds(name: str, about: str) -> Histogram:
            name = f"strelka_{name}_seconds"
            return Histogram(name, about, ["role"], registry=registry, buckets=_SECONDS)

        self._turns = counter("turns", "Turns with an answer.", "role", "ending", "verifier")
        self._failures = counter("failed_turns", "Turns with no answer.", "cause")
        self._escalations = counter("escalations", "Answers that SMART took over.", "signal")
        self._tokens = counter("tokens", "Tokens of final answers and their prompts.", "kind")
        self._calls = counter("tool_calls", "Calls to tools.", "outcome")
        self._first_text = seconds("first_text", "From a turn's start to its first text.")
        self._duration = seconds("turn", "From a turn's start to its end.")
        self._waiting = gauge("queue_waiting", "Requests that wait for a model.", "server")
        self._busy = gauge("busy_sessions", "Sessions with a turn running or waiting.")
        self._incidents = gauge("problems", "Things that are broken, as /health lists them.")
        gauge("build_info", "The version.", "version").labels(__version__).set(1)
        for outcome in CallOutcome:
            self._calls.labels(outcome)

    def observe(self, event: Finished | Failed) -> None:
        if isinstance(event, Failed):
            self._failures.labels(event.error.kind if event.error else "stopped").inc()
        else:
            self._note(event.turn.trace)
        for use in event.tools if isinstance(event, Failed) else event.turn.trace.tools:
            self._calls.labels(use.outcome).inc()

    def _note(self, trace: Trace) -> None:
        self._turns.labels(trace.role, trace.ending, trace.verdict).inc()
        self._tokens.labels("prompt").inc(trace.prompt_tokens)
        self._tokens.labels("answer").inc(trace.answer_tokens)
        self._duration.labels(trace.role).observe(trace.latency_ms / 1000)
        if trace.first_text_ms is not None:
            self._first_text.labels(trace.role).observe(trace.first_text_ms / 1000)
        if trace.escalation and trace.escalated:
            self._escalations.labels(trace.escalation.signal).inc()

    async def scrape(self) -> bytes:
        for name, queue in self._app.pool.queues.items():
            self._waiting.labels(name).set(queue.waiting)
        self._busy.set(self._app.engine.busy_sessions)
        self._incidents.set(len(await find_incidents(self._app, _ASK_SECONDS)))
        return generate_latest(self._registry)


METRICS = web.AppKey("metrics", Metrics)


async def metrics(request: web.Request) -> web.Response:
    scraped = await request.app[METRICS].scrape()
    return web.Response(body=scraped, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})
