"""Tells a chat template's control tokens from HTML and placeholders, by their shape."""

import re
from dataclasses import dataclass
from enum import Enum, auto

# Only a call has attributes, so HTML is not held back for its own.
_NAME = r"(?:(?:tool|function)_\w++ [^<>\n]{0,120}+|[A-Za-z][\w▁:=.|｜-]{0,60}+)"
TAG = re.compile(rf"</?[|｜]?{_NAME}>|\[/?[A-Z][A-Z_]{{2,30}}+\]")
TAG_START = re.compile(rf"(?:</?[|｜]?{_NAME}?|\[/?[A-Z_]{{0,31}}+)\Z")
"""The end of a text that the next piece may turn into a tag."""

# No HTML or placeholder has a bar at its edge, as <|im_end|> and <turn|> do.
_BARRED = re.compile(r"</?[|｜].{3,}>|<.{3,}[|｜]>")
# Without bars a name must be about the template itself: <end_of_month> is a placeholder.
_ABOUT_CALLS = re.compile(
    r"(?:^| )(?:tool ?(?:code|use)|(?:tool|function) ?(?:call|request|response|result|output))s?\b"
    r"|^(?:available tools|python tag)$"
)
_ABOUT_RESULTS = re.compile(r"response|result|output|tools")
_ABOUT_TURNS = re.compile(
    r"(?:start|begin|end) ?of ?(?:turn|text|sentence|sequence|image|audio)|[be]os|eo[tm](?: id)?"
)
_TYPE_NAME = re.compile(r"</?[A-Z][a-z][A-Za-z]*>")  # as in Promise<ToolResult>
_EDGES = ("start", "begin", "end")


class Kind(Enum):
    CALL = auto()
    RESULT = auto()
    """A tool's result or description, which the model made up or copied."""
    OTHER_SPEAKER = auto()
    MARK = auto()


@dataclass(frozen=True)
class Tag:
    text: str

    @property
    def words(self) -> list[str]:
        return re.findall(r"[a-z]+", re.split("[= ]", self.text)[0].lower())

    @property
    def subject(self) -> str:
        """What an opening tag and its closing one have in common."""
        return " ".join(word for word in self.words if word not in _EDGES)

    @property
    def closes(self) -> bool:
        is_barred_last = self.text[-2] == "|" and self.text[1] != "|"
        return self.text[1] == "/" or is_barred_last or "end" in self.words

    @property
    def ends_turn(self) -> bool:
        is_end = self.closes or "".join(self.words).startswith(("eo", "endof"))
        return is_end and self.kind is Kind.MARK and not _ABOUT_CALLS.search(self.subject)

    @property
    def kind(self) -> Kind | None:
        """None for a tag that is ordinary text."""
        if _TYPE_NAME.fullmatch(self.text):
            return None
        is_barred = _BARRED.fullmatch(self.text)
        if _ABOUT_CALLS.search(self.subject) or self.text.startswith("<function="):
            if self.closes:
                return Kind.MARK
            return Kind.RESULT if _ABOUT_RESULTS.search(self.subject) else Kind.CALL
        if self.text == "[INST]" or (is_barred and self.words in (["user"], ["system"])):
            return Kind.OTHER_SPEAKER
        is_plain_mark = self.text[0] == "<" and _ABOUT_TURNS.fullmatch(" ".join(self.words))
        return Kind.MARK if is_barred or is_plain_mark or self.text == "[/INST]" else None
