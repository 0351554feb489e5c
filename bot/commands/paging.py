"""Cuts a list into pages, with the buttons that turn them."""

import math
from dataclasses import dataclass

from bot.commands.call import Call, Rows, number_in
from router_core.usecases.searches import Search


@dataclass(frozen=True)
class Page:
    number: int
    count: int
    size: int

    @classmethod
    def of(cls, wanted: int | None, total: int, size: int) -> "Page":
        count = max(1, math.ceil(total / size))
        return cls(min(max(wanted or 1, 1), count), count, size)

    @property
    def items(self) -> slice:
        return slice((self.number - 1) * self.size, self.number * self.size)

    def buttons(self, call: Call, command: str) -> Rows:
        turns = tuple(
            call.button(label, f"{command} {target}")
            for label, target in (("page.back", self.number - 1), ("page.next", self.number + 1))
            if 1 <= target <= self.count
        )
        return (turns,) if turns else ()


async def stored_search(call: Call) -> tuple[Search, int | None]:
    """Reads the argument `SEARCH PAGE`."""
    search, _, page = call.argument.partition(" ")
    return await call.use_cases.searches.saved(call, number_in(search)), number_in(page)
