"""Runs one action, and turns its end into an exit status."""

import asyncio
import importlib
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Awaitable
from typing import Any

from bot.runtime.logs import redact, start_logging
from router_core.errors import InputError, StrelkaError

# A thread cannot be cancelled. Leaving without it loses no more than a crash, which is nothing.
_EXIT_SECONDS = 9


def run(action: str, options: dict[str, Any]) -> int:
    """`action` is `module:function` within `bot`."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    if sys.stdin is None:  # closed, which is the same as empty
        sys.stdin = open(os.devnull)  # noqa: PTH123, SIM115
    start_logging()
    module, name = action.split(":")
    function = getattr(importlib.import_module(f"bot.{module}"), name)
    try:
        status = asyncio.run(_until_terminated(function(**options)))
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except StrelkaError as error:
        print(f"strelka: {redact(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except OSError as error:
        print(f"strelka: {error}. Check the path, its permissions and the disk.", file=sys.stderr)
        return 1


async def _until_terminated(action: Awaitable[int]) -> int:
    task = asyncio.current_task()
    assert task is not None
    terminated = False

    def terminate() -> None:
        nonlocal terminated
        if not terminated:
            terminated = True
            logging.getLogger(__name__).info("Stopping, on SIGTERM.")
            task.cancel()
            deadline = threading.Timer(_EXIT_SECONDS, os._exit, [128 + signal.SIGTERM])
            deadline.daemon = True
            deadline.start()

    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, terminate)
    try:
        return await action
    except asyncio.CancelledError:
        if not terminated:
            raise
        return 128 + signal.SIGTERM
