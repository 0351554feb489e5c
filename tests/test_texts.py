import re
from pathlib import Path
from string import Formatter
from typing import get_args

from bot.commands import COMMANDS
from bot.commands.preferences import CHOICES
from bot.locales import Texts, catalogue
from bot.reports.incidents import Incident
from bot.reports.tools import use_line
from bot.runtime.logs import redact
from router_core.actions.deeds import (
    FactDeed,
    FailedUndo,
    ListDeed,
    ReminderDeed,
    SettingDeed,
    WatchDeed,
    Way,
    WebDeed,
)
from router_core.errors import ModelError
from router_core.events import Wait
from router_core.inference.stats import Speed
from router_core.memory.editor import Result
from router_core.tables.gist import WORDS, key_of
from router_core.types import (
    Author,
    CallOutcome,
    Ending,
    FaultKind,
    Reason,
    Signal,
    Source,
    ToolUse,
    Verdict,
)
from router_core.types.tables import Doubt
from tests.doubles.telegram import TOKEN


def placeholders(language):
    return {
        key: {name for _, name, _, _ in Formatter().parse(text) if name}
        for key, text in catalogue(language).items()
    }


def test_both_languages_have_the_same_texts_and_placeholders():
    assert placeholders("ru") == placeholders("en")


def test_every_key_that_the_code_uses_has_a_text():
    kinds = [error.kind for error in (ModelError, *ModelError.__subclasses__())]
    menu = [name for name, command in COMMANDS.items() if command.listed]
    built = {"menu": menu, "error": kinds, "failure": kinds, "reason": Reason}
    built |= {"signal": Signal, "verdict": Verdict, "fault": FaultKind}
    built |= {"outcome": set(Result) - {Result.OFFERED}, "source": Source, "history": Author}
    built |= {"wait": Wait, "speed": vars(Speed())}
    built["gist"] = map(key_of, WORDS)
    built["tables"] = get_args(Doubt.__annotations__["kind"])
    built["call"] = CallOutcome
    built["note"] = [ending for ending in Ending if ending is not Ending.COMPLETE]
    built["speech"] = ["no_extra", "no_model", "unreadable", "too_long", "silent", "failed"]
    built["settings"] = [
        key
        for name, values in CHOICES.items()
        for key in (name, f"ask_{name}", *(f"{name}_{v}".replace("-", "default") for v in values))
    ]
    used = {f"{section}.{name}" for section, names in built.items() for name in names}
    sections = "|".join({key.split(".")[0] for key in catalogue("en")})
    root = Path(__file__).parents[1]
    in_the_core = ("usecases/*.py", "web/*.py", "watch/**/*.py", "engine/browsing.py")
    core = [file for pattern in in_the_core for file in root.glob(f"router_core/{pattern}")]
    for source in [*root.glob("bot/**/*.py"), *core]:
        used |= set(re.findall(rf'"((?:{sections})\.\w+)"', source.read_text()))

    deeds = (ReminderDeed, ListDeed, FactDeed, SettingDeed, WatchDeed, WebDeed, FailedUndo)
    kinds = {kind for each in deeds for kind in get_args(each.__annotations__["kind"])}
    used |= {f"deed.{kind.replace('.', '_')}" for kind in kinds} | {
        f"way.{w}" for w in get_args(Way)
    }
    assert used - kinds - {"model.safetensors", "chat.completion"} <= catalogue("en").keys()


def test_secrets_are_cut_from_logs():
    line = f"GET http://h/bot{TOKEN}/getMe, /bot1:short/x, {TOKEN} by socks5://me:pw@h:1 1:2"
    assert redact(line) == (
        "GET http://h/bot<hidden>/getMe, /bot<hidden>/x, 42<hidden> by socks5://<hidden>@h:1 1:2"
    )


def test_a_russian_reply_quotes_no_english_from_the_core():
    english, say = "The disk is full.", Texts("ru")
    use = ToolUse("df", "{}", CallOutcome.FAILED, milliseconds=1, detail=english)
    incident = Incident("database", detail=english)
    assert english in use_line(use, Texts()) and english in incident.as_broken(Texts())
    assert english not in use_line(use, say) + incident.as_broken(say)
