"""Who may answer when the routed role is slow to get, or cannot answer. Pure."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from router_core.errors import ModelError, ModelMissing, OutOfMemory, ServerUnreachable
from router_core.settings import RoleConfig
from router_core.settings.roles import with_fallback
from router_core.types import (
    BUILT_IN_ROLES,
    FAST,
    INFRA,
    SMART,
    Exchange,
    Reason,
    Role,
    Route,
    TurnRequest,
)

_NEXT_BEST = {FAST: (INFRA, SMART), INFRA: (SMART, FAST), SMART: (INFRA, FAST)}
_TURNS_IN_VIEW = 3
_IN_VIEW_FOR = timedelta(minutes=15)


def stronger_roles(role: RoleConfig, roles: Mapping[Role, RoleConfig]) -> list[RoleConfig]:
    """On the same server. A role is a floor; an owner's own role has no rank."""
    if role.name not in BUILT_IN_ROLES:
        return []
    above = BUILT_IN_ROLES[BUILT_IN_ROLES.index(role.name) + 1 :]
    return [roles[name] for name in above if name in roles and roles[name].server == role.server]


def among_tool_callers(route: Route, able: Collection[Role]) -> Route | None:
    """None if no role can, or the person has chosen one that cannot."""
    if route.role in able:
        return route
    if route.reason in (Reason.PINNED, Reason.REQUESTED, Reason.SEES_IMAGES) or not able:
        return None
    role = next(
        name for name in (*_NEXT_BEST.get(route.role, (INFRA, SMART)), *able) if name in able
    )
    return replace(route, role=role, reason=Reason.CALLS_TOOLS, evidence=())


def next_try(
    wanted: RoleConfig,
    failures: Sequence[tuple[RoleConfig, ModelError]],
    roles: Mapping[Role, RoleConfig],
) -> RoleConfig | None:
    """The role's fallback after any failure; then, if it cannot be had at all, one of `roles`."""
    choices = with_fallback(wanted)
    if all(isinstance(e, ModelMissing | OutOfMemory | ServerUnreachable) for _, e in failures):
        names = _NEXT_BEST.get(wanted.name, (SMART, INFRA, FAST))
        choices += [each for name in names if name in roles for each in with_fallback(roles[name])]
    tried = {role.server_and_model for role, _ in failures}
    down = {role.server for role, error in failures if isinstance(error, ServerUnreachable)}
    return next(
        (
            each
            for each in choices
            if each.server_and_model not in tried and each.server not in down
        ),
        None,
    )


def still_about_pictures(ask: TurnRequest, route: Route, earlier: Sequence[Exchange]) -> bool:
    """A question such as "What colour is the car?" reads like a new topic, so a doubt counts."""
    if not (earlier and earlier[-1].had_images):
        return False
    is_worn_out = sum(each.had_images for each in earlier[-_TURNS_IN_VIEW:]) == _TURNS_IN_VIEW
    is_soon = ask.at - earlier[-1].at < _IN_VIEW_FOR
    may_be = route.role == earlier[-1].role and route.reason is not Reason.ACKNOWLEDGEMENT
    return route.follows or ask.continues or (may_be and is_soon and not is_worn_out)


def among_vision_roles(route: Route, seeing: Mapping[Role, RoleConfig]) -> Route:
    """Even a pinned role gives way if it cannot see."""
    if route.role in seeing:
        return route
    role = max(seeing, key=lambda name: route.scores.get(name, 0))
    return replace(route, role=role, reason=Reason.SEES_IMAGES, evidence=())
