"""What each of Ollama's two engines reuses of its last prompts. Pure.

The rules follow the source of llama-server, which is Ollama's engine since 0.30, and of Ollama
0.24. Both are taken to have one slot and batches of 512 tokens.
"""

from dataclasses import dataclass, field
from typing import Literal

_BATCH = 512
_WINDOW = 1024
_OLD_CHECKPOINT_STEP = 1664
_CHECKPOINTS_KEPT, _RAM_MIB = 6, 2048  # the limits that set-up gives a private Ollama


@dataclass(frozen=True)
class Memory:
    """How a model remembers a prompt. Only full attention can go back to any token."""

    kind: Literal["full", "window", "recurrent"]
    token_kib: float
    checkpoint_mib: float = 0


@dataclass
class _Slot:
    tokens: list[str] = field(default_factory=list)
    checkpoints: list[int] = field(default_factory=list)
    window_start: int = 0
    """The first token that the sliding window still holds."""

    def common(self, prompt: list[str]) -> int:
        pairs = enumerate(zip(prompt, self.tokens, strict=False))
        return next((at for at, (a, b) in pairs if a != b), min(len(prompt), len(self.tokens)))

    def back_to_checkpoint(self, common: int) -> int:
        self.checkpoints = [at for at in self.checkpoints if at <= common]
        return max(self.checkpoints, default=0)


class OldCache:
    """Ollama 0.24. A recurrent model resumes only from a checkpoint, even if a prompt appends."""

    def __init__(self, memory: Memory) -> None:
        self._kind = memory.kind
        self._slot = _Slot()

    def read(self, prompt: list[str]) -> int:
        """Returns the number of tokens that it did not have to read."""
        slot = self._slot
        reused = min(slot.common(prompt), len(prompt) - 1)
        if self._kind == "recurrent":
            reused = slot.back_to_checkpoint(reused)
        elif self._kind == "window" and max(0, reused - _WINDOW) < slot.window_start:
            reused = 0
        slot.tokens = prompt[:reused]
        for start in range(reused, len(prompt), _BATCH):
            self._add_batch(prompt[start : start + _BATCH])
        return reused

    def write(self, tokens: list[str]) -> None:
        for token in tokens:
            self._add_batch([token])

    def _add_batch(self, tokens: list[str]) -> None:
        slot = self._slot
        slot.window_start = max(0, len(slot.tokens) - _WINDOW)
        slot.tokens += tokens
        if not slot.checkpoints or len(slot.tokens) - slot.checkpoints[-1] >= _OLD_CHECKPOINT_STEP:
            slot.checkpoints.append(len(slot.tokens))


class CurrentCache:
    """llama-server. It checkpoints the end of each prompt, and saves a displaced one in RAM."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._slot = _Slot()
        self._saved: list[_Slot] = []

    def read(self, prompt: list[str]) -> int:
        """Returns the number of tokens that it did not have to read."""
        slot = self._slot = self._best_slot(prompt)
        reused = min(slot.common(prompt), len(prompt) - 1)
        if not self._can_resume(reused):
            reused = slot.back_to_checkpoint(reused)
            slot.window_start = max(0, reused - _WINDOW)
        if self._memory.kind != "full":
            made = {max(reused, len(prompt) - before_end) for before_end in (_BATCH, 4)} - {0}
            kept = [at for at in slot.checkpoints if at <= reused]
            # A full list is thinned to one checkpoint in 8,192 tokens, which is a whole context.
            is_full = len(kept) + len(made) >= _CHECKPOINTS_KEPT
            slot.checkpoints = sorted({*(kept[:1] if is_full else kept), *made})
        slot.tokens = prompt[:reused]
        self.write(prompt[reused:])
        return reused

    def write(self, tokens: list[str]) -> None:
        slot = self._slot
        slot.tokens += tokens
        slot.window_start = max(slot.window_start, len(slot.tokens) - _WINDOW - _BATCH)

    def _can_resume(self, common: int) -> bool:
        if self._memory.kind == "window":
            return self._slot.window_start < common - _WINDOW + 2
        return self._memory.kind == "full" or common == len(self._slot.tokens)

    def _best_slot(self, prompt: list[str]) -> _Slot:
        """It looks in RAM only for a prompt that would discard much of the slot."""
        best, common = self._slot, self._slot.common(prompt)
        if not best.tokens or (common > len(prompt) / 10 and common >= len(best.tokens) / 2):
            return best
        self._save(best)
        for saved in self._saved:
            shared = saved.common(prompt)
            share = shared / len(saved.tokens)
            if share >= 0.25 and shared > common and share > common / len(best.tokens):
                best, common = saved, shared
        self._saved = [saved for saved in self._saved if saved is not best]
        return best

    def _save(self, slot: _Slot) -> None:
        is_there = any(saved.common(slot.tokens) == len(slot.tokens) for saved in self._saved)
        if is_there or self._mib(slot) > _RAM_MIB:
            return
        self._saved = [each for each in self._saved if each.common(slot.tokens) < len(each.tokens)]
        window_start = max(0, len(slot.tokens) - _WINDOW)  # only the window itself is saved
        self._saved.append(_Slot(list(slot.tokens), list(slot.checkpoints), window_start))
        while sum(map(self._mib, self._saved)) > _RAM_MIB:
            del self._saved[0]

    def _mib(self, slot: _Slot) -> float:
        states = (1 + len(slot.checkpoints)) * self._memory.checkpoint_mib
        return states + len(slot.tokens) * self._memory.token_kib / 1024
