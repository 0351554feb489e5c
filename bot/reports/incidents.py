"""What is broken just now, by a name that stays the same while it is."""

from dataclasses import dataclass

from bot.locales import Texts


@dataclass(frozen=True)
class Incident:
    kind: str
    subject: str = ""
    detail: str = ""

    def as_broken(self, say: Texts) -> str:
        return say(f"broken.{self.kind}", subject=self.subject, detail=self.detail)

    def as_resolved(self, say: Texts) -> str:
        return say(f"mended.{self.kind}", subject=self.subject)


Incidents = dict[str, Incident]
