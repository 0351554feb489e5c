"""The limit on pinned facts, which are in every prompt."""

from bot.commands.call import Call
from router_core.engine.prompts import budget_for
from router_core.prompt.sections import memory_block
from router_core.types import Fact


async def can_be_pinned(call: Call, fact: Fact) -> bool:
    app = call.app
    pinned = await app.store.facts.pinned(scopes=call.chat.readable)
    block = memory_block([fact, *(each for each in pinned if each.id != fact.id)])
    roles = app.pool.roles.values()
    budgets = [await budget_for(role, app.settings, app.store.state) for role in roles]
    return all(budget.scale.count(block) <= budget.anchor_tokens for budget in budgets)
