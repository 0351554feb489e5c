"""Chooses another role when the routed one is slow, fails, or lacks tools or vision. Pure."""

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
_PICTURE_TURNS = 3
_PICTURE_LIFETIME = timedelta(minutes=15)


def stronger_roles(role: RoleConfig, roles: Mapping[Role, RoleConfig]) -> list[RoleConfig]:
    """The built-in roles above this one on the same server. A custom role has none."""
    if role.name not in BUILT_IN_ROLES:
        return []
    above = BUILT_IN_ROLES[BUILT_IN_ROLES.index(role.name) + 1 :]
    return [roles[name] for name in above if name in roles and roles[name].server == role.server]


def among_tool_callers(route: Route, able: Collection[Role]) -> Route | None:
    """The route, moved to a role that calls tools. None if there is none, or it may not move."""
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
    """The role to try next: the fallback, then, if the models are unavailable, one of `roles`."""
    choices = with_fallback(wanted)
    if all(isinstance(e, ModelMissing | OutOfMemory | ServerUnreachable) for _, e in failures):
        names = _NEXT_BEST.get(wanted.name, (SMART, INFRA, FAST))
        choices += [each for name in names if name in roles for each in with_fallback(roles[name])]
    tried = {role.server_and_model for role, _ in failures}
    down = {role.server for role, error in failures if isinstance(error, ServerUnreachable)}
    untried = (each for each in choices if each.server_and_model not in tried)
    return next((each for each in untried if each.server not in down), None)


def still_about_pictures(request: TurnRequest, route: Route, earlier: Sequence[Exchange]) -> bool:
    """Whether to send the last pictures again.

    "What colour is the car?" reads like a new topic, so a doubtful message gets them too.
    """
    if not (earlier and earlier[-1].had_images):
        return False
    is_at_limit = sum(each.had_images for each in earlier[-_PICTURE_TURNS:]) == _PICTURE_TURNS
    is_soon = request.at - earlier[-1].at < _PICTURE_LIFETIME
    may_be = route.role == earlier[-1].role and route.reason is not Reason.ACKNOWLEDGEMENT
    return route.follows or request.continues or (may_be and is_soon and not is_at_limit)


def among_vision_roles(route: Route, able: Mapping[Role, RoleConfig]) -> Route:
    """The route, moved to the best role that takes images, even from a pinned one."""
    if route.role in able:
        return route
    role = max(able, key=lambda name: route.scores.get(name, 0))
    return replace(route, role=role, reason=Reason.SEES_IMAGES, evidence=())
