"""The one router, for the bot and for `strelka route` alike."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from router_core.routing.classifier import Classifier
from router_core.routing.context import Said
from router_core.routing.decision import Reading, choose_route
from router_core.routing.linear import softmax
from router_core.types import BUILT_IN_ROLES, Role, Route


class Router:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier

    def route(
        self, text: str, past: Sequence[Said] = (), silence: timedelta = timedelta(0)
    ) -> Route:
        route = choose_route(self._read(text), past, silence, self._classifier)
        return replace(route, evidence=self._classifier.evidence(text, route.role))

    def route_dialogue(self, texts: Sequence[str]) -> list[Role]:
        past: list[Said] = []
        for text in texts:
            past.append(Said(text, self.route(text, past).role))
        return [said.role for said in past]

    def _read(self, text: str) -> Reading:
        row = self._classifier.vocabulary.row(text)
        scores = softmax(self._classifier.roles.row_logits(row)).tolist()
        by_role = dict(zip(BUILT_IN_ROLES, scores, strict=True))
        return Reading(text, by_role, self._classifier.moves.row_logits(row))
