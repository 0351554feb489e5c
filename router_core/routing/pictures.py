"""Whether a message is still about the last pictures, and who can look at them. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from router_core.settings import RoleConfig
from router_core.types import Exchange, Reason, Role, Route, TurnRequest

_TURNS_IN_VIEW = 3
_IN_VIEW_FOR = timedelta(minutes=15)


def still_about_pictures(ask: TurnRequest, route: Route, earlier: Sequence[Exchange]) -> bool:
    """A question such as "What colour is the car?" reads like a new topic, so a doubt counts."""
    if not (earlier and earlier[-1].had_images):
        return False
    is_worn_out = sum(each.had_images for each in earlier[-_TURNS_IN_VIEW:]) == _TURNS_IN_VIEW
    is_soon = ask.at - earlier[-1].at < _IN_VIEW_FOR
    may_be = route.role == earlier[-1].role and route.reason is not Reason.ACKNOWLEDGEMENT
    return route.follows or ask.continues or (may_be and is_soon and not is_worn_out)


def among_the_seeing(route: Route, seeing: Mapping[Role, RoleConfig]) -> Route:
    """Even a pinned role gives way if it cannot see."""
    if route.role in seeing:
        return route
    role = max(seeing, key=lambda name: route.scores.get(name, 0))
    return replace(route, role=role, reason=Reason.SEES_IMAGES, evidence=())
