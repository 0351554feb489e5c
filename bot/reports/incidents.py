"""What is broken just now, in words."""

from dataclasses import dataclass

from bot.locales import Texts


@dataclass(frozen=True)
class Incident:
    kind: str
    subject: str = ""
    detail: str = ""

    def as_broken(self, say: Texts) -> str:
        where = "chat.cause_in_doctor" if self.kind == "mcp" else "chat.cause_in_log"
        detail = cause(self.detail, say, where)
        return say(f"broken.{self.kind}", subject=self.subject, detail=detail)

    def as_resolved(self, say: Texts) -> str:
        return say(f"mended.{self.kind}", subject=self.subject)


Incidents = dict[str, Incident]
"""By a name that stays the same while the incident lasts."""


def cause(english: str, say: Texts, where_key: str) -> str:
    """The core describes failures in English. A reply in Russian says where to read that."""
    return say(where_key) if english and say.language != "en" else english
