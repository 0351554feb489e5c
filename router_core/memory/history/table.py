"""The time, speaker, length and neighbours of each message of some scopes, in arrays."""

import asyncio
from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from router_core.linear import Indices
from router_core.retrieval.lexicon import Lexicon
from router_core.store.archive_index import Entry
from router_core.text.words import terms
from router_core.types import Author

_CONVERSATION_GAP_SECONDS = 3 * 3600
_COLUMNS = 7
_WORDS_AT_ONCE = 200  # one paste can bring 200,000 new words, which take seconds
_MOST_IDS_A_MESSAGE = 8


class MessageTable:
    """Arrays are by position. Position 0 is no message, so a missing neighbour adds nothing."""

    def __init__(self) -> None:
        self.lexicon = Lexicon()
        self.speakers: dict[str, set[int]] = {}
        """For each stem of a name, the numbers of the speakers who have it."""
        self.conversation_count = 1
        self._speaker_numbers = {"": 0}
        self._last: dict[int, tuple[int, int, int]] = {}
        """The position, time and conversation of each session's last message."""
        self._set(np.zeros((_COLUMNS, 1), np.int64))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def size(self) -> int:
        arrays = (self._table, self._position_of, self.brevity)
        return sum(each.nbytes for each in arrays) + self.lexicon.size

    async def extend(self, entries: Sequence[Entry]) -> None:
        """If it is cancelled, it can be called again with the same entries."""
        await self._learn_words(entries)
        rows = [self._row(entry, at) for at, entry in enumerate(entries, len(self))]
        start = len(self)
        self._set(np.hstack([self._table, np.array(rows, np.int64).T]))
        self.following[self.previous[start:]] = np.arange(start, len(self))
        self.following[0] = 0

    async def reword(self, entries: Sequence[Entry]) -> None:
        """Adds the new words of messages that were edited."""
        await self._learn_words(entries)
        for entry in entries:
            self.length[self.positions(np.array([entry.id]))] = entry.words.count(" ") + 1
        self._set(self._table)

    def positions(self, ids: NDArray[np.int64]) -> Indices:
        """The positions of these messages. An id that is not in the table is left out."""
        if len(self._position_of):
            found = self._position_of[ids[ids < len(self._position_of)]]
        else:
            found = np.searchsorted(self.ids, ids).clip(max=len(self) - 1)
            found = found[self.ids[found] == ids]
        return found[found > 0].astype(np.intp)

    async def _learn_words(self, entries: Sequence[Entry]) -> None:
        words = (word for entry in entries for word in entry.words.split())
        while batch := set(islice(words, _WORDS_AT_ONCE)):
            for word in batch:
                self.lexicon.add(word, word)
            await asyncio.sleep(0)

    def _set(self, table: NDArray[np.int64]) -> None:
        self._table = np.ascontiguousarray(table)
        self.ids, self.seconds, self.speaker, self.length, *rest = self._table
        self.conversation, self.previous, self.following = rest
        # A lookup array is quicker than a binary search, but has a cell for every scope's ids.
        self._position_of = np.zeros(0, np.int32)
        if self.ids[-1] < _MOST_IDS_A_MESSAGE * len(self):
            self._position_of = np.zeros(self.ids[-1] + 1, np.int32)
            self._position_of[self.ids] = np.arange(len(self))
        # BM25's discount for a long text, in which a word means less.
        self.brevity = (1 / (0.7 + 0.3 * self.length / max(self.length.mean(), 1))).astype("f4")

    def _row(self, entry: Entry, position: int) -> tuple[int, ...]:
        before, last_seconds, conversation = self._last.get(entry.session_id, (0, 0, 0))
        is_summary = entry.author == Author.SUMMARY
        after_a_pause = abs(entry.seconds - last_seconds) > _CONVERSATION_GAP_SECONDS
        if is_summary or not before or after_a_pause:
            conversation = self.conversation_count
            self.conversation_count += 1
        if not is_summary:
            self._last[entry.session_id] = (position, entry.seconds, conversation)
        if entry.speaker not in self._speaker_numbers:
            number = self._speaker_numbers[entry.speaker] = len(self._speaker_numbers)
            for term in terms(entry.speaker):
                self.speakers.setdefault(term, set()).add(number)
        about = (entry.seconds, self._speaker_numbers[entry.speaker], entry.words.count(" ") + 1)
        return entry.id, *about, conversation, 0 if is_summary else before, 0
