import random
from datetime import timedelta

import numpy as np
import pytest

from router_core.inference.embedder import LazyVector
from router_core.routing.classifier import shipped_classifier
from router_core.routing.decision import PastTurn, ScoredMessage, choose_route
from router_core.routing.router import Router
from router_core.settings import RoleConfig
from router_core.types import FAST, INFRA, SMART, Reason
from tests.helpers import EVERYDAY, PROOF, PROXMOX
from training.routing.corpus import load_corpus
from training.routing.train import build_vocabulary, train

ROLES = {role: RoleConfig(role, "any") for role in (FAST, INFRA, SMART)}


@pytest.fixture
def router():
    return Router(shipped_classifier(), ROLES)


async def roles_of(router, turns):
    return [
        route.role for route in await router.route_dialogue([LazyVector(None, t) for t in turns])
    ]


@pytest.mark.parametrize(
    ("turns", "roles"),
    [
        ([PROXMOX, "А как проверить?"], [INFRA, INFRA]),
        (["why?", "What is it?"], [FAST, FAST]),
        ([PROOF, "why?", "thanks!"], [SMART, SMART, SMART]),
        ([PROXMOX, "Переведи на английский: доброе утро, мама"], [INFRA, FAST]),
        ([EVERYDAY, "nginx returns 502 behind docker compose"], [FAST, INFRA]),
    ],
)
async def test_dialogues(router, turns, roles):
    assert await roles_of(router, turns) == roles


@pytest.mark.parametrize("text", ["", "🙂", "\0", "x" * 100_000, PROXMOX])
def test_scores_are_probabilities_for_any_text(router, text):
    for past in ([], [PastTurn(PROOF, SMART), PastTurn(EVERYDAY, FAST)]):
        assert sum(router.route(text, past).scores.values()) == pytest.approx(1)


def test_hysteresis_holds_a_near_tie_only_while_the_conversation_is_warm():
    def route(fast, silence):
        surely_new = np.array([30.0, 0, 0, 0])
        message = ScoredMessage("", {FAST: fast, INFRA: 1 - fast, SMART: 0}, surely_new)
        return choose_route(message, [PastTurn("", INFRA)], silence, shipped_classifier())

    held = route(0.53, timedelta(0))
    assert (held.role, held.reason) == (INFRA, Reason.TOO_CLOSE_TO_SWITCH)
    assert route(0.7, timedelta(0)).role == FAST
    assert route(0.53, timedelta(days=1)).role == FAST


@pytest.mark.parametrize(
    "thanks",
    [
        "спасибо",
        "Спасибо большое!",
        "спс",
        "ок",
        "понял, благодарю",
        "thanks",
        "Thank you!",
        "thx",
        "ok",
        "👍",
    ],
)
def test_thanks_never_swap_the_model(router, thanks):
    for role in ROLES:
        for hours in (0, 1, 100):
            past = [PastTurn(EVERYDAY, FAST), PastTurn(PROXMOX, INFRA), PastTurn(PROOF, role)]
            assert router.route(thanks, past, timedelta(hours=hours)).role == role


async def test_a_return_to_an_earlier_topic(router):
    turns = [PROXMOX, "Какая столица у Австралии?", "ладно, вернёмся к нашей проблеме, что дальше?"]
    assert await roles_of(router, turns) == [INFRA, FAST, INFRA]


def test_the_evidence_is_the_telling_words(router):
    assert "proxmox" in router.route(PROXMOX).evidence


def test_only_a_message_that_leans_on_the_conversation_is_called_a_follow_up(router):
    joke = router.route("Расскажи анекдот", [PastTurn(EVERYDAY, FAST)])
    assert (joke.role, joke.reason, joke.evidence) == (FAST, Reason.HIGHEST_SCORE, ("анекдот",))
    assert router.route("А как проверить?", [PastTurn(PROXMOX, INFRA)]).reason is Reason.FOLLOW_UP
    assert router.route("and Spain?", [PastTurn(EVERYDAY, FAST)]).reason is Reason.FOLLOW_UP


def test_affinity_fades_with_time(router):
    past = [PastTurn(PROXMOX, INFRA)]
    routes = [router.route("а это дорого?", past, timedelta(hours=hours)) for hours in (0, 2, 24)]
    scores = [route.scores[INFRA] for route in routes]
    assert scores[0] > scores[1] > scores[2]


def test_the_shipped_model_was_trained_on_this_corpus_with_these_features():
    texts = (example.text for turns in load_corpus(supplemented=True) for example in turns)
    assert build_vocabulary(texts).names == shipped_classifier().vocabulary.names, (
        "run `make model`"
    )


def test_training_generalises_from_a_sample_of_the_corpus():
    corpus = load_corpus()
    random.Random(0).shuffle(corpus)
    router = Router(train(corpus[::40]), ROLES)
    unseen = [turns[0] for turns in corpus[7::40]]
    assert np.mean([router.route(each.text).role == each.role for each in unseen]) > 0.65
