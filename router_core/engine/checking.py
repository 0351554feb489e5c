"""Finds a draft's faults: by the cheap checks and, where they cannot see, by asking its model."""

import asyncio

from router_core.documents.focus import asks_for_a_figure
from router_core.engine.drafting import Draft, Drafter
from router_core.engine.prompts import PromptBuilder
from router_core.tools.builtin.calculate import CALCULATE
from router_core.tools.discrepancies import Discrepancy, discrepancies, repeats_old_value
from router_core.types import Ending, Fault, FaultKind, Material
from router_core.verify.checks import find_faults
from router_core.verify.word_problems import (
    CALCULATION_REQUEST,
    CALCULATION_SCHEMA,
    CALCULATION_TOKENS,
    lacks_working,
    read_calculation,
)


async def faults_of(draft: Draft, drafter: Drafter) -> tuple[Fault, ...] | None:
    """None if a check that was needed could not be done."""
    prompts, change = drafter.prompts, draft.prompt.change
    faults = await asyncio.to_thread(
        find_faults,
        draft.text,
        prompts.ask.text,
        # What a tool has just seen outranks them, and an answer about the past differs.
        () if prompts.tools.live_results or change.quoted.versions else change.facts,
        out_of_tokens=draft.ending is Ending.OUT_OF_TOKENS,
    )
    for found in await discrepancies_in(draft, prompts):
        if await asyncio.to_thread(repeats_old_value, draft.text, found):
            faults += (Fault(FaultKind.OUTDATED, f"#{found.fact.id}"),)
    if faults or prompts.settings.verifier != "review" or not _is_a_guessed_figure(draft, prompts):
        return faults
    reply = await drafter.ask_about(
        draft, CALCULATION_REQUEST, CALCULATION_TOKENS, CALCULATION_SCHEMA
    )
    return await asyncio.to_thread(read_calculation, reply, draft.text)


async def discrepancies_in(draft: Draft, prompts: PromptBuilder) -> list[Discrepancy]:
    """Where the tools' results contradict the facts that the model was shown."""
    if not (results := prompts.tools.live_results):
        return []
    facts = {each.id: each for each in (*draft.prompt.change.facts, *draft.prompt.system.facts)}
    return await asyncio.to_thread(discrepancies, [*facts.values()], results, draft.text)


def _is_a_guessed_figure(draft: Draft, prompts: PromptBuilder) -> bool:
    """Whether a word problem got a result that no working, thinking, tool or file stands behind."""
    ask, recalled = prompts.ask, prompts.recalled
    has_a_source = prompts.tools.uses or recalled.documents or ask.material != Material()
    has_thought = draft.thoughts or draft.earlier_thoughts
    if has_a_source or has_thought or ask.images or ask.begun or ask.client_options.schema:
        return False
    return lacks_working(draft.text, ask.text) and (
        CALCULATE.name in prompts.tools.offered or asks_for_a_figure(ask.text)
    )
