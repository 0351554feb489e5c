"""Keeps control tokens, calls written as text and made-up turns out of a streamed answer."""

import re

from router_core.inference.control_tokens import TAG, TAG_START, Kind, Tag
from router_core.text.fences import Fence, fence_after

_BREAK_OR_BRACKET = re.compile(r"[\n<\[]")
_TICKS = re.compile(r"`+")
# The name that a template puts after the token that starts a turn or a channel.
_LABEL = re.compile(
    r"\s*+(?:(?P<other>user|human|system|tool|пользователь)|(?P<notes>analysis|thought|commentary)"
    r"|assistant|model|final|ассистент)(?: ?:|\n|(?=<| to=)|\Z)",
    re.IGNORECASE,
)
_LABEL_START = re.compile(r"\s*+\w{0,12}(?: |to| t| to)?\Z")
_CALL_START = re.compile(r"\s*+(?:[{\[<]|```|[\w.:]++(?:[(\[]|\s*+[{<])|\Z)")


class AnswerFilter:
    """Holds back only what may be the start of a token. Code passes as it is."""

    def __init__(self) -> None:
        self.calls: list[str] = []
        """What stood between the tags of each call."""
        self.ends_with_call = False
        self.has_ended = False
        """The model went on as the other speaker."""
        self._held = ""
        self._searched = 0
        """How much of the held text is known not to end its block."""
        self._unclosed: set[str] = set()
        """The subjects of the tags that nothing in the rest of the text closes."""
        self._line = ""
        self._fence: Fence | None = None
        self._has_text = self._has_strike_tag = self._is_last = False
        self._mark: Tag | None = None
        """The token just removed, which a speaker's name may follow."""

    def feed(self, text: str) -> str:
        """Returns what can be shown now."""
        self._held += text
        shown = []
        while self._held and not self.has_ended and (piece := self._step()) is not None:
            shown.append(piece)
        return "".join(shown)

    def flush(self) -> str:
        self._is_last = True
        return self.feed("")

    def _step(self) -> str | None:
        """Takes something from the held text. None if that needs more of it."""
        held = self._held
        if self._mark and not TAG.match(held):
            return self._after_mark(self._mark)
        if (special := _BREAK_OR_BRACKET.search(held)) is None or special.start():
            return self._show(special.start() if special else len(held))
        if held[0] == "\n" or (self._fence and not self._fence.is_closed_by(self._line)):
            return self._show(1)
        if found := TAG.match(held):
            return self._at_tag(Tag(found[0]))
        if not TAG_START.match(held):
            return self._show(1)
        if not self._is_last:
            return None
        return self._drop(len(held)) if held.startswith(("<|", "<｜")) else self._show(1)

    def _at_tag(self, tag: Tag) -> str | None:
        if (kind := self._kind_of(tag)) is None:
            self._mark = None
            return self._show(len(tag.text))
        if ticks := self._open_ticks():
            line, line_break, _ = self._held.partition("\n")
            if ticks in _TICKS.findall(line):
                return self._show(len(tag.text))
            if not (line_break or self._is_last):
                return None
        if kind in (Kind.CALL, Kind.RESULT):
            return self._at_call(tag, kind)
        is_mentioned = self._line.endswith(" ") and self._line.rstrip()[-1:].isalnum()
        self.has_ended = kind is Kind.OTHER_SPEAKER and bool(self._mark or not is_mentioned)
        self._mark = tag
        return self._drop(len(tag.text))

    def _kind_of(self, tag: Tag) -> Kind | None:
        """Two tags are also XML or HTML, and only their place tells."""
        if tag.text == "<tools>" and not self._has_text:
            return Kind.RESULT
        self._has_strike_tag |= tag.text == "<s>" or "<s " in self._line
        return Kind.MARK if tag.text == "</s>" and not self._has_strike_tag else tag.kind

    def _at_call(self, tag: Tag, kind: Kind) -> str | None:
        start = len(tag.text)
        if end := self._end_of_block(tag, start):
            body, taken = self._held[start : end[0]], end[1]
        elif not self._is_last:
            return None
        elif _CALL_START.match(self._held, start) or (kind is Kind.CALL and not self._has_text):
            body, taken = self._held[start:], len(self._held)
        else:  # a sentence about the tag
            return self._drop(start) if tag.kind else self._show(start)
        if kind is Kind.CALL or not self._has_text:
            self.calls.append(body)
            self.ends_with_call = True
        return self._drop(taken)

    def _end_of_block(self, opening: Tag, start: int) -> tuple[int, int] | None:
        """Where its content ends, and where the text goes on."""
        if opening.subject in self._unclosed:
            return None
        for found in TAG.finditer(self._held, max(start, self._searched)):
            self._searched = found.start()
            tag = Tag(found[0])
            if tag.closes and tag.subject == opening.subject:
                return found.span()
            if tag.ends_turn:
                return found.start(), found.start()
        if self._is_last:
            self._unclosed.add(opening.subject)
        return None

    def _after_mark(self, mark: Tag) -> str | None:
        held = self._held
        if not self._is_last and (_LABEL_START.match(held) or TAG_START.match(held.lstrip())):
            return None
        rest = held.lstrip()
        if not rest or ((following := TAG.match(rest)) and Tag(following[0]).kind):
            return self._drop(len(held) - len(rest))
        label = _LABEL.match(held)
        if label and label["notes"] and mark.subject == "channel":
            if not (end := self._end_of_block(mark, label.end())) and not self._is_last:
                return None
            self._mark = None
            return self._drop(end[1] if end else len(held))
        self._mark = None
        if not label or label["notes"]:
            return self._drop(held.startswith(" ") and self._line.endswith(" "))
        self.has_ended = bool(label["other"])
        return self._drop(label.end())

    def _open_ticks(self) -> str:
        """The backticks of inline code that the line has opened and not yet closed."""
        if self._fence:
            return ""
        opening = ""
        for run in _TICKS.finditer(self._line):
            if opening:
                opening = "" if run[0] == opening else opening
            elif not self._line[run.start() - 1 : run.start()].isalnum():  # not in don`t
                opening = run[0]
        return opening

    def _drop(self, chars: int) -> str:
        self._held, self._searched = self._held[chars:], 0
        return ""

    def _show(self, chars: int) -> str:
        text, self._held = self._held[:chars], self._held[chars:]
        *lines, self._line = (
            (self._line + text).split("\n") if "\n" in text else [self._line + text]
        )
        for line in lines:
            self._fence = fence_after(line, self._fence)
        if text.strip():
            self._has_text, self.ends_with_call = True, False
        return text
