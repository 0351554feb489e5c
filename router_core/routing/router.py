"""Routes a message: joins the classifier, the embedding head, custom roles and boosts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np

from router_core.inference.embedder import LazyVector, Vectors
from router_core.linear import softmax
from router_core.routing.boosts import (
    Boost,
    Example,
    are_of_a_kind,
    boosted,
    example_boost,
    keyword_boost,
    share_a_word,
)
from router_core.routing.classifier import Classifier
from router_core.routing.custom_roles import MIN_EXAMPLES, CustomRoleModel
from router_core.routing.decision import PastTurn, ScoredMessage, choose_route
from router_core.routing.embedding_head import EmbeddingHead
from router_core.settings import RoleConfig
from router_core.text.words import STOP_WORDS, ends, words
from router_core.types import BUILT_IN_ROLES, FAST, Correction, Reason, Role, Route

_SURE = 0.85


class Router:
    """It works on words at once, and on vectors too after `fit_to_embedder`."""

    def __init__(self, classifier: Classifier, roles: Mapping[Role, RoleConfig]) -> None:
        self.classifier = classifier
        self.head: EmbeddingHead | None = None
        self.owners_examples = {
            text: role.name for role in roles.values() for text in role.examples
        }
        self._example_vectors: Mapping[str, Vectors] = {}
        self._roles = roles
        self._custom_roles = {
            role.name: CustomRoleModel(role.examples, classifier)
            for role in roles.values()
            if role.name not in BUILT_IN_ROLES and len(role.examples) >= MIN_EXAMPLES
        }

    def use_vectors(
        self, head: EmbeddingHead, sample: Vectors, examples: Mapping[str, Vectors]
    ) -> None:
        self.head, self._example_vectors = head, examples
        for role, model in self._custom_roles.items():
            own = [examples[text] for text in self._roles[role].examples if text in examples]
            if len(own) >= MIN_EXAMPLES:
                model.fit_vectors(head.direction(np.array(own)), head.direction(sample))

    async def route_lazily(
        self,
        message: LazyVector,
        past: Sequence[PastTurn] = (),
        silence: timedelta = timedelta(0),
        corrections: Sequence[Correction] = (),
    ) -> Route:
        """By words, and by meaning too if they leave a doubt."""
        route = self.route(message.text, past, silence, None, corrections)
        if self.head is None or self._is_sure(message.text, route, corrections):
            return route
        return self.route(message.text, past, silence, await message.get(), corrections)

    def route(
        self,
        text: str,
        past: Sequence[PastTurn] = (),
        silence: timedelta = timedelta(0),
        vector: Vectors | None = None,
        corrections: Sequence[Correction] = (),
    ) -> Route:
        row = self.classifier.vocabulary.row(text)
        logits, direction = self.classifier.roles.row_logits(row), None
        if self.head and vector is not None and vector.shape == self.head.centre.shape:
            direction = self.head.direction(vector)
            logits = self.head.blend(logits, direction)
        else:
            vector = None
        built_in = softmax(logits)
        if not past and all(word in STOP_WORDS for word in words(ends(text))):
            # "why?" names nothing.
            built_in = np.array([float(role == FAST) for role in BUILT_IN_ROLES])
        unboosted = dict.fromkeys(self._roles, 0.0)
        unboosted |= dict(zip(BUILT_IN_ROLES, built_in.tolist(), strict=True))
        boosts = [
            Boost(role, model.probability(row, direction, built_in), Reason.OWNERS_EXAMPLE)
            for role, model in self._custom_roles.items()
        ]
        boosts.sort(key=lambda boost: boost.strength)
        boosts += self._boosts(text, vector, corrections)
        scores = unboosted
        for boost in boosts:
            scores = boosted(scores, boost)

        message = ScoredMessage(text, scores, self.classifier.acts.row_logits(row))
        route = choose_route(message, past, silence, self.classifier)
        best = max(scores, key=scores.__getitem__)
        has_keyword = any(
            boost.role == best and boost.reason is Reason.OWNERS_WORD for boost in boosts
        )
        if has_keyword and route.reason is not Reason.ACKNOWLEDGEMENT:
            # The owner's keyword outranks the conversation.
            route = Route(best, scores, Reason.HIGHEST_SCORE, follows=route.follows)
        if route.reason is not Reason.HIGHEST_SCORE:
            return route
        for boost in reversed(boosts):
            if boost.role == route.role and boost.strength > unboosted[route.role]:
                return replace(route, reason=boost.reason, evidence=boost.words)
        return replace(route, evidence=self.classifier.evidence(text, row, route.role))

    async def route_dialogue(self, messages: Sequence[LazyVector]) -> list[Route]:
        past, routes = list[PastTurn](), list[Route]()
        for message in messages:
            routes.append(await self.route_lazily(message, past))
            past.append(PastTurn(message.text, routes[-1].role))
        return routes

    def _is_sure(self, text: str, route: Route, corrections: Sequence[Correction]) -> bool:
        """Whether the route by words stands, whatever the message's meaning."""
        if route.reason in (Reason.ACKNOWLEDGEMENT, Reason.OWNERS_WORD):
            return True
        if route.scores[route.role] < _SURE or not self.classifier.vocabulary.is_familiar(text):
            return False
        # One press of a role's button must not make every later message wait.
        near = (c for c in corrections if share_a_word(text, c.text, self.classifier.vocabulary))
        taught = [*self.owners_examples.items(), *((each.text, each.role) for each in near)]
        others = (example for example, role in taught if role != route.role)
        return not any(are_of_a_kind(text, example, self.classifier) for example in others)

    def _boosts(
        self, text: str, vector: Vectors | None, corrections: Sequence[Correction]
    ) -> Iterator[Boost]:
        """From keywords, then examples, then corrections. Each overrides those before it."""
        for role in self._roles.values():
            if role.words and (boost := keyword_boost(text, role.name, role.words)):
                yield boost
        examples = [
            Example(example, role, Reason.OWNERS_EXAMPLE, self._example_vectors.get(example))
            for example, role in self.owners_examples.items()
        ]
        corrected = [
            Example(
                each.text, each.role, Reason.CORRECTED_BEFORE, _stored_vector(each.vector, vector)
            )
            for each in corrections
            if each.role in self._roles
        ]
        for group in (examples, corrected):
            if boost := example_boost(text, vector, group, self.classifier, self.head):
                yield boost


def _stored_vector(stored: bytes | None, vector: Vectors | None) -> Vectors | None:
    if stored and vector is not None and len(stored) == vector.nbytes:
        return np.frombuffer(stored, np.float32)
    return None
