"""Has a model write the rest of an answer. The draft is then the whole answer."""

from dataclasses import replace

from router_core.engine.drafting import Draft, Drafter
from router_core.errors import ModelError
from router_core.text.fences import open_fence

_WORDS_REPEATED = 5
_SHORTEST_REPEAT = 4


async def write_on(drafter: Drafter, draft: Draft) -> None:
    begun = drafter.prompts.ask.begun
    try:
        is_able = (await drafter.slot.server_state.capabilities(draft.role.model)).writes_on
    except ModelError:
        is_able = False  # the request will report the failure
    draft.filter.feed(open_fence(begun))  # code passes the filter as it is
    if is_able:
        draft.text = begun
        await drafter.write(draft)
    else:
        await _ask_for_the_rest(drafter, draft, begun)
    if draft.error and draft.text == begun:
        draft.text = ""


async def _ask_for_the_rest(drafter: Drafter, draft: Draft, begun: str) -> None:
    """Nothing is streamed, since only the whole reply shows how much of it is a repeat."""
    end = " ".join(begun[-200:].split()[-_WORDS_REPEATED:])
    request = f"Go on with that answer, in its language, from these last words of it: {end}"
    then = replace(draft, text=begun).followed_by(request)
    draft.prompt = await drafter.prompts.prompt(draft.role, then)
    try:
        await replace(drafter, emit=lambda _: None).write(draft)
    finally:
        draft.text = _joined(begun, draft.text)


def _joined(begun: str, rest: str) -> str:
    """Without the end of `begun`, if `rest` starts by repeating it."""
    start = begun.rstrip()
    for chars in range(min(len(start), len(rest)), _SHORTEST_REPEAT - 1, -1):
        if start.endswith(rest[:chars]):
            return begun + rest[chars:].removeprefix(begun[len(start) :])
    return f"{begun} {rest}" if rest and start == begun else begun + rest
