"""The features that rank messages. Changing them means retraining: `make recall-model`."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from router_core.linear import Floats, Indices
from router_core.memory.history.query import Query
from router_core.memory.history.table import MessageTable
from router_core.retrieval.scoring import Posting, best_rows, match_matrix

_BY_WORDS = 90
_BY_MEANING = 60
_TOLD_WITHIN_SECONDS = 10 * 86400
_TIME_WORDS = re.compile(
    r"\b(?:yesterday|today|tomorrow|tonight|ago|recently|since|(?:last|next|this) (?:week|month"
    r"|year|night|summer|winter|spring|autumn|fall|\w+day)|(?:mon|tues|wednes|thurs|fri|satur|sun)"
    r"day|years|months|20\d\d|вчера|сегодня|завтра|назад|недавно|прошл[оы]|следующ)"
)
_SECOND_PERSON = re.compile(r"\b(?:you|your|ты|вы|теб[яе]|ва[см]|тво[йяеи]|ваш\w*)\b")


class WordScores:
    """BM25 over the whole archive, with credit from neighbours, the speaker and the time."""

    def __init__(self, query: Query, postings: Sequence[Posting], table: MessageTable) -> None:
        """Each term's postings come strongest first."""
        self.query, self.table, size = query, table, len(table)
        counts, weighted = np.zeros(len(query.terms)), list[Posting]()
        for term, link, rows in postings:
            counts[term] += len(rows)
            idf = np.log1p(size / (counts[term] + 0.5)) / np.log1p(size)
            weighted.append((term, link**2 * idf, rows))
        self.links = match_matrix(weighted, len(counts), size)
        self.conversations = match_matrix(
            ((term, value, table.conversation[rows]) for term, value, rows in weighted),
            len(counts),
            table.conversation_count,
        )
        self.weights = np.array([0.5 + term.rarity for term in query.terms], np.float32)
        self.own = (self.weights @ self.links) * table.brevity
        self.best = max(float(self.own.max()), 1e-6)

    def shortlist(self, similarity: Mapping[int, float]) -> Indices:
        """The positions worth ranking. `similarity` has the nearest messages, by position."""
        own, table = self.own / self.best, self.table
        scores = own + 0.5 * own[table.previous] + 0.3 * own[table.following]
        if self.query.periods:
            scores[self.within(table.seconds, _TOLD_WITHIN_SECONDS)] += 0.6
        if self.query.speakers:
            scores[np.isin(table.speaker, list(self.query.speakers[0]))] += 0.3
        scores[0] = 0
        found = best_rows(scores, _BY_WORDS)
        near = np.array(sorted(similarity, key=lambda at: -similarity[at])[:_BY_MEANING], np.intp)
        found = np.unique(np.concatenate([found, near, table.following[near[:10]]]))
        return np.asarray(found[found > 0])

    def within(self, seconds: NDArray[np.int64], slack: float) -> NDArray[np.bool_]:
        """Whether each time is in one of the query's periods, or at most `slack` after one."""
        if not self.query.periods:
            return np.zeros(len(seconds), bool)
        starts, ends = np.array(sorted(self.query.periods)).T
        latest_end = np.concatenate([[-np.inf], np.maximum.accumulate(ends)])
        return np.asarray(seconds < latest_end[np.searchsorted(starts, seconds, "right")] + slack)

    def around(self, found: Indices) -> list[Indices]:
        """The messages themselves, those before and after, and those two before and two after."""
        before, after = self.table.previous, self.table.following
        return [found, before[found], after[found], before[before[found]], after[after[found]]]


def by_words(scores: WordScores, found: Indices, texts: Sequence[str]) -> Floats:
    query, table, around = scores.query, scores.table, scores.around(found)
    links, total = [scores.links[:, each] for each in around], max(scores.weights.sum(), 1e-6)
    conversations = scores.weights @ scores.conversations
    named = [np.isin(table.speaker[found], list(each)) for each in query.speakers[:2]]
    asks = [text.endswith("?") for text in texts]
    texts = [text[:300].lower() for text in texts]
    tells_time = np.array([bool(_TIME_WORDS.search(text)) for text in texts])
    own = scores.own[found] / scores.best
    columns = [
        *(scores.own[each] / scores.best for each in around),
        own**2,
        scores.weights @ links[0] / total,
        scores.weights @ np.maximum(links[0], links[1]) / scores.best,
        scores.weights @ np.max(links, axis=0, initial=0) / scores.best,
        links[0].max(axis=0, initial=0),
        conversations[table.conversation[found]] / max(conversations.max(), 1e-6),
        np.any(named, axis=0) - 1.0 if named else 0,
        named[0] - 1.0 if named else 0,
        scores.within(table.seconds[found], 0) - 1.0 if query.periods else 0,
        scores.within(table.seconds[found], _TOLD_WITHIN_SECONDS) - 1.0 if query.periods else 0,
        np.clip(np.log(table.length[found] / table.length.mean()), -1.5, 0.8),
        table.conversation[around[3]] != table.conversation[found],
        tells_time,
        tells_time & query.asks_when,
        asks,
        [bool(_SECOND_PERSON.search(text, 0, 150)) for text in texts],
    ]
    return np.column_stack(np.broadcast_arrays(*columns)).astype(float)


def by_meaning(scores: WordScores, found: Indices, similarity: Mapping[int, float]) -> Floats:
    """`similarity` is by position, for these messages and their neighbours."""
    near = np.array(
        [[similarity.get(at, np.nan) for at in row] for row in scores.around(found)[:3]]
    )
    values = np.array([*similarity.values()])
    best = np.sort(values)[-3:].mean()
    spread = max(best - np.sort(values)[-60:].mean(), 0.05)
    # A message that has no vector yet is taken to be as near as its words suggest.
    guess = 2 * scores.own[np.array(scores.around(found)[:3])] / scores.best - 2
    near = np.clip(np.where(np.isnan(near), guess, (near - best) / spread), -4, 1)
    conversations = scores.table.conversation[found]
    in_conversation = np.where(conversations[:, None] == conversations, near[0], -4).max(axis=1)
    return np.column_stack([*near, in_conversation])
