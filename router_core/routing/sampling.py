"""How freely a model may choose its words."""

from dataclasses import replace

from router_core.routing.questions import seeks_a_fact
from router_core.settings import RoleConfig
from router_core.types import TurnRequest

_FACTUAL_TEMPERATURE = 0.15


def sampled_for(role: RoleConfig, ask: TurnRequest) -> RoleConfig:
    """At a chat's usual temperature, a small model often draws a wrong fact that it knows better.

    A retry should differ, and thinking goes round in circles when it is this cold.
    """
    is_factual = not (ask.again or role.think) and seeks_a_fact(ask.text)
    usual = {"temperature": _FACTUAL_TEMPERATURE} if is_factual else {}
    return replace(role, options={**usual, **role.options, **ask.client_options.options})
