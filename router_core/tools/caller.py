"""One call to a tool: checked, approved if it must be, run within its time, and logged."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from router_core.errors import BadArguments, StoreError, ToolFailed
from router_core.events import Acted, ApprovalNeeded, Calling, TurnEvent
from router_core.settings.tools import ToolSettings
from router_core.store.audit import Audit
from router_core.tools.approvals import Approvals
from router_core.tools.arguments import one_line, visible
from router_core.tools.tool import Arguments, DeedResult, Tool
from router_core.types import CallOutcome, ToolUse, TurnRequest

log = logging.getLogger(__name__)

_DETAIL_CHARS = 300
_SLOT_KEPT_SECONDS = 2  # for less, letting another model in would cost two swaps


@dataclass
class ToolCaller:
    request: TurnRequest
    settings: ToolSettings
    approvals: Approvals
    audit: Audit
    emit: Callable[[TurnEvent], None]
    free_the_gpu: Callable[[], None]
    uses: list[ToolUse] = field(default_factory=list)
    """The last one is always up to date, so a cancelled turn still reports it."""
    seconds_waited: float = 0
    """Spent waiting for approvals."""
    _row: int = 0

    async def refuse(self, tool: Tool | None, use: ToolUse) -> None:
        await self._begin(tool, replace(use, detail=_short(use.detail)))

    async def call(self, tool: Tool, arguments: Arguments, shown: str, seconds: float) -> str:
        """The tool's result, or "" if there is none. The last of `uses` holds the outcome."""
        use = ToolUse(tool.name, shown, CallOutcome.WITHDRAWN, changes_things=not tool.read_only)
        await self._begin(tool, use)
        started, result, detail = None, "", ""
        try:
            if not (tool.read_only or await self._approved(tool, arguments, shown)):
                return ""
            await self._note(CallOutcome.INTERRUPTED)
            self.emit(Calling(tool.name, shown))
            started = time.monotonic()
            result = await self._run(tool, arguments, seconds)
            outcome = CallOutcome.DONE
            if isinstance(result, DeedResult):
                self.emit(Acted([result.deed]))
        except BadArguments as error:
            outcome, detail = CallOutcome.MALFORMED, str(error)
        except ToolFailed as error:
            outcome, detail = CallOutcome.FAILED, str(error)
        except TimeoutError:
            outcome = CallOutcome.TIMED_OUT
        except StoreError:
            raise
        except Exception as error:  # its text may hold the arguments
            log.error("The tool %s crashed with %s.", tool.name, type(error).__name__)
            outcome, detail = CallOutcome.FAILED, "It crashed."
        taken = round(1000 * (time.monotonic() - started)) if started else 0
        await self._note(outcome, _short(detail), taken)
        return result

    async def _approved(self, tool: Tool, arguments: Arguments, shown: str) -> bool:
        action = f"{tool.name} {shown}"
        if tool.describe:
            action = visible(await tool.describe(arguments, self.request))
        seconds, started = self.settings.approval_seconds, time.monotonic()
        self.free_the_gpu()
        consents = await self.approvals.ask(
            self.request.chat,
            action,
            seconds,
            lambda token: self.emit(ApprovalNeeded(token, tool.name, action, seconds)),
            takes_words=not tool.reaches_outside,
        )
        self.seconds_waited += time.monotonic() - started
        if not consents:
            await self._note(CallOutcome.EXPIRED if consents is None else CallOutcome.DECLINED)
        return bool(consents)

    async def _run(self, tool: Tool, arguments: Arguments, seconds: float) -> str:
        freeing = asyncio.get_running_loop().call_later(_SLOT_KEPT_SECONDS, self.free_the_gpu)
        try:
            # An approved call gets its full time, however slow the model was before it.
            limit = min(seconds, tool.seconds) if tool.read_only else tool.seconds
            async with asyncio.timeout(limit):
                return await tool.run(arguments, self.request)
        finally:
            freeing.cancel()

    async def _begin(self, tool: Tool | None, use: ToolUse) -> None:
        self.uses.append(use)
        outside = bool(tool and tool.reaches_outside)
        self._row = await self.audit.add(self.request, use, reaches_outside=outside)

    async def _note(self, outcome: CallOutcome, detail: str = "", milliseconds: int = 0) -> None:
        self.uses[-1] = replace(
            self.uses[-1], outcome=outcome, detail=detail, milliseconds=milliseconds
        )
        await self.audit.update(self._row, self.uses[-1])


def _short(detail: str) -> str:
    return visible(one_line(detail, _DETAIL_CHARS))
