"""A server's statistics, learnt from its replies: speeds, swaps and cache hits. Pure."""

from collections import Counter
from dataclasses import dataclass, field

from router_core.inference.backend import Done

_WEIGHT = 0.3
_MIN_TOKENS = 24
_FULL_BATCH_TOKENS = 256
_LONG_PROMPT_TOKENS = 300
_OPENING_TOKENS = 150  # the rest of an answer arrives while the person reads these
_MIN_SAVING_SECONDS = 0.3
_RECENT = 100


@dataclass
class Speed:
    load_seconds: float | None = None
    read_per_second: float | None = None
    write_per_second: float | None = None


@dataclass
class ServerStats:
    """It is stored as JSON, so a new field needs a default."""

    speeds: dict[str, Speed] = field(default_factory=dict)
    answer_tokens: float = _OPENING_TOKENS
    swaps: list[bool] = field(default_factory=list)
    """For each of the latest answers, whether it had to wait for a model to load."""
    cache_hits: list[bool] = field(default_factory=list)
    displaced: int = 0
    """How often another program was found to have changed the loaded model."""

    def speed(self, model: str) -> Speed:
        return self.speeds.setdefault(model, Speed())

    def note_load(self, model: str, seconds: float) -> None:
        self.speed(model).load_seconds = _moving_average(self.speed(model).load_seconds, seconds)

    def note_reply(self, model: str, done: Done, unread_share: float | None) -> None:
        """`unread_share` estimates what was not in the cache, for a server that does not say."""
        speed, tokens = self.speed(model), done.prompt_tokens or 0
        cached = done.cached_tokens
        read = tokens * (unread_share or 0) if cached is None else tokens - cached
        if read >= _MIN_TOKENS and done.read_seconds:
            # A short read is mostly overhead, and nearly every cached turn is one.
            weight = _WEIGHT * min(1, read / _FULL_BATCH_TOKENS) ** 2
            rate = read / done.read_seconds
            speed.read_per_second = _moving_average(speed.read_per_second, rate, weight)
        if done.answer_tokens and done.answer_tokens > 4 and done.write_seconds:
            written = done.answer_tokens / done.write_seconds
            speed.write_per_second = _moving_average(speed.write_per_second, written)

    def note_answer(self, model: str, done: Done, swapped: bool) -> None:
        self.answer_tokens += 0.1 * ((done.answer_tokens or 0) - self.answer_tokens)
        self.swaps = [*self.swaps, swapped][-_RECENT:]
        if (is_hit := self._is_hit(model, done)) is not None:
            self.cache_hits = [*self.cache_hits, is_hit][-_RECENT:]

    def _is_hit(self, model: str, done: Done) -> bool | None:
        """Whether most of a long prompt came from the cache. None if that cannot be told."""
        rate, tokens = self.speed(model).read_per_second, done.prompt_tokens or 0
        if tokens < _LONG_PROMPT_TOKENS:
            return None
        if done.cached_tokens is not None:
            return done.cached_tokens > tokens / 2
        return done.read_seconds < tokens / rate / 2 if rate and done.read_seconds else None

    def is_faster_than_swap(
        self, loaded: str, wanted: str, prompt_tokens: int, is_cached: bool, demand: Counter[str]
    ) -> bool:
        """Whether the loaded model is quicker. `demand` counts the waiting requests by model."""
        have, want = self.speed(loaded), self.speed(wanted)
        if (load := want.load_seconds or have.load_seconds) is None:
            return False
        # In a queue, one swap serves several, and those behind wait for the whole of an answer.
        load /= max(1, demand[wanted])
        written = (
            self.answer_tokens if demand.total() > 1 else min(self.answer_tokens, _OPENING_TOKENS)
        )

        def seconds(own: Speed, other: Speed, unread: float) -> float:
            # A model that has not been timed is taken to be as quick as the other.
            read = own.read_per_second or other.read_per_second or float("inf")
            write = own.write_per_second or other.write_per_second or float("inf")
            return unread / read + written / write

        staying = seconds(have, want, 0 if is_cached else prompt_tokens)
        return staying + _MIN_SAVING_SECONDS < load + seconds(want, have, prompt_tokens)


def _moving_average(old: float | None, new: float, weight: float = _WEIGHT) -> float:
    return new if old is None else old + weight * (new - old)
