"""The one router, for the bot and for `strelka route` alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np

from router_core.inference.embedder import Vectors
from router_core.linear import Floats, softmax
from router_core.routing.boosts import Boost, Example, boosted, example_boost, keyword_boost
from router_core.routing.classifier import Classifier
from router_core.routing.custom_roles import MIN_EXAMPLES, CustomRoleModel
from router_core.routing.decision import PastTurn, ScoredMessage, choose_route
from router_core.routing.embedding_head import EmbeddingHead
from router_core.settings import RoleConfig
from router_core.types import BUILT_IN_ROLES, FAST, Correction, Reason, Role, Route

_EVERYDAY_SHARE = 0.7


class Router:
    """Works on words at once, and uses vectors too once `fit_to_embedder` has given it a head."""

    def __init__(self, classifier: Classifier, roles: Mapping[Role, RoleConfig]) -> None:
        self.classifier = classifier
        self.head: EmbeddingHead | None = None
        self.owners_examples = {
            text: role.name for role in roles.values() for text in role.examples
        }
        self._example_vectors: Mapping[str, Vectors] = {}
        self._roles = roles
        self._territories = {
            role.name: CustomRoleModel(role.examples, classifier)
            for role in roles.values()
            if role.name not in BUILT_IN_ROLES and len(role.examples) >= MIN_EXAMPLES
        }
        self._sources = {
            role: _sources(roles[role].examples, classifier) for role in self._territories
        }

    def use_vectors(
        self, head: EmbeddingHead, sample: Vectors, examples: Mapping[str, Vectors]
    ) -> None:
        self.head, self._example_vectors = head, examples
        for role, territory in self._territories.items():
            own = [examples[text] for text in self._roles[role].examples if text in examples]
            if len(own) >= MIN_EXAMPLES:
                territory.learn_meaning(head.direction(np.array(own)), head.direction(sample))

    def route(
        self,
        text: str,
        past: Sequence[PastTurn] = (),
        silence: timedelta = timedelta(0),
        vector: Vectors | None = None,
        corrections: Sequence[Correction] = (),
    ) -> Route:
        if not self.head or vector is None or vector.shape != self.head.centre.shape:
            vector = None
        row = self.classifier.vocabulary.row(text)
        logits = self.classifier.roles.row_logits(row)
        direction = None
        if self.head and vector is not None:
            direction = self.head.direction(vector)
            logits = self.head.blend(logits, direction)
        built_in = softmax(logits)
        untaught = dict.fromkeys(self._roles, 0.0)
        untaught |= dict(zip(BUILT_IN_ROLES, built_in.tolist(), strict=True))
        claims = {
            role: territory.claim(row, direction, built_in * self._sources[role])
            for role, territory in self._territories.items()
        }
        pulls = [Boost(role, claim, Reason.OWNERS_EXAMPLE) for role, claim in claims.items()]
        pulls.sort(key=lambda pull: pull.strength)
        pulls += self._pulls(text, vector, corrections)
        scores = untaught
        for pull in pulls:
            scores = boosted(scores, pull)

        reading = ScoredMessage(text, scores, self.classifier.moves.row_logits(row))
        route = choose_route(reading, past, silence, self.classifier)
        best = max(scores, key=scores.__getitem__)
        named = any(pull.role == best and pull.reason is Reason.OWNERS_WORD for pull in pulls)
        if named and route.reason is not Reason.ACKNOWLEDGEMENT:
            # It outranks the conversation.
            route = Route(best, scores, Reason.HIGHEST_SCORE, follows=route.follows)
        if route.reason is not Reason.HIGHEST_SCORE:
            return route
        for pull in reversed(pulls):
            if pull.role == route.role and pull.strength > untaught[route.role]:
                return replace(route, reason=pull.reason, evidence=pull.words)
        return replace(route, evidence=self.classifier.evidence(text, row, route.role))

    def route_dialogue(self, texts: Sequence[str], vectors: Mapping[str, Vectors]) -> list[Role]:
        past: list[PastTurn] = []
        for text in texts:
            past.append(PastTurn(text, self.route(text, past, vector=vectors.get(text)).role))
        return [said.role for said in past]

    def _pulls(
        self, text: str, vector: Vectors | None, corrections: Sequence[Correction]
    ) -> Iterator[Boost]:
        """Each overrides those before it: words, the owner's examples, the person's corrections."""
        for role in self._roles.values():
            if role.words and (pull := keyword_boost(text, role.name, role.words)):
                yield pull
        examples = [
            Example(example, role, Reason.OWNERS_EXAMPLE, self._example_vectors.get(example))
            for example, role in self.owners_examples.items()
        ]
        corrected = [
            Example(each.text, each.role, Reason.CORRECTED_BEFORE, _same_shape(each.vector, vector))
            for each in corrections
            if each.role in self._roles
        ]
        for lessons in (examples, corrected):
            if pull := example_boost(text, vector, lessons, self.classifier, self.head):
                yield pull


def _sources(examples: Sequence[str], classifier: Classifier) -> Floats:
    """For each built-in role, 1 if a role with these examples may take its kind of message.

    FAST gets whatever short message the classifier cannot place, such as "перепиши это на Rust",
    so only a clear majority of the examples shows that the role is about everyday things.
    """
    logits = [classifier.roles.row_logits(classifier.vocabulary.row(text)) for text in examples]
    share = np.mean([softmax(each)[BUILT_IN_ROLES.index(FAST)] for each in logits])
    everyday = share >= _EVERYDAY_SHARE
    return np.array([role != FAST or everyday for role in BUILT_IN_ROLES], dtype=float)


def _same_shape(stored: bytes | None, vector: Vectors | None) -> Vectors | None:
    fits = stored and vector is not None and len(stored) == vector.nbytes
    return np.frombuffer(stored, np.float32) if stored and fits else None
