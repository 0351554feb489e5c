"""Cuts a list into pages, with the buttons that turn them."""

import math
from dataclasses import dataclass

from bot.commands.call import Button, Call, number_in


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

    def buttons(self, call: Call, command: str) -> tuple[tuple[Button, ...], ...]:
        turns = tuple(
            call.button(label, f"{command} {target}")
            for label, target in (("page.back", self.number - 1), ("page.next", self.number + 1))
            if 1 <= target <= self.count
        )
        return (turns,) if turns else ()


async def stored_search(call: Call) -> tuple[int, str, int | None] | None:
    """Reads `SEARCH PAGE`: the search's number, its query, and the page."""
    first, _, second = call.argument.partition(" ")
    number = number_in(first) or 0
    query = await call.app.store.searches.get(number, scopes=[call.chat.scope])
    return (number, query, number_in(second)) if query else None
