"""What the searches of facts, history and documents share."""

import numpy as np
import pytest

from router_core.retrieval.scoring import best_rows
from router_core.types import OWNER, NewFact


@pytest.mark.parametrize(("newest_first", "rows"), [(True, [2, 4, 3]), (False, [2, 1, 3])])
def test_a_shortlist_cuts_through_ties_in_a_known_order(newest_first, rows):
    scores = np.array([0, 1, 2, 1, 1.0])
    assert best_rows(scores, 3, newest_first=newest_first).tolist() == rows


def test_a_shortlist_is_not_filled_up_with_rows_that_do_not_match():
    assert best_rows(np.array([0, 1, -1.0]), 3).tolist() == [1]


async def test_a_fact_is_found_by_a_word_that_drops_its_vowel(app):
    fact, _ = await app.memory.remember(NewFact("Пинок записан в блокнот", OWNER))
    assert await app.memory.search("пинка", scopes=[OWNER]) == [fact]
