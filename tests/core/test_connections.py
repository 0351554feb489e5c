"""Upkeep is cancelled by every turn, at whatever step of a request it has reached."""

import asyncio
import itertools

import pytest

from router_core.types import ChatMessage
from tests.doubles.server import until


def connections(models):
    return models._runner.server.connections


@pytest.fixture(params=["whole", "streamed"])
def ask(request, app, models):
    [queue] = app.pool.queues.values()
    role = next(iter(app.settings.role_configs.values()))
    backend, models.otherwise = queue.server_state.backend, lambda body: "Yes."

    async def streamed():
        return [part async for part in backend.chat(role, [ChatMessage("user", "Well?")], 10)]

    return streamed if request.param == "streamed" else backend.offered


async def is_cancelled(ask, steps, times):
    task = asyncio.create_task(ask())
    for _ in range(steps):
        await asyncio.sleep(0)
    was_running = not task.done()
    for _ in range(times):
        task.cancel()
        await asyncio.sleep(0)
    await asyncio.wait([task])
    return was_running


@pytest.mark.parametrize("times", [1, 2])
async def test_a_request_cancelled_at_any_step_leaves_no_connection(ask, models, times):
    await ask()
    for steps in itertools.count():
        was_cancelled = await is_cancelled(ask, steps, times)
        await ask()
        await until(lambda: len(connections(models)) == 1)
        if not was_cancelled:
            break


async def test_a_connection_serves_request_after_request(ask, models):
    await ask()
    first = connections(models)
    await ask()
    assert connections(models) == first


@pytest.mark.parametrize("ask", ["streamed"], indirect=True)
async def test_a_kept_connection_that_the_server_drops_is_replaced(ask, models, monkeypatch):
    await ask()
    chat, dropped = models._chat, []

    async def drop_once(request, body):
        if not dropped:
            dropped.append(request.transport.close())
        return await chat(request, body)

    monkeypatch.setattr(models, "_chat", drop_once)
    assert await ask() and dropped
