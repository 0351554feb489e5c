"""`/settings`: a person's own, or in a group the group's."""

from dataclasses import replace
from typing import Any

from bot.commands.awaiting import Awaited, await_argument
from bot.commands.call import Button, Call, Reply, in_rows
from bot.commands.outcomes import clipped
from bot.locales import LANGUAGES, Texts
from router_core.text.zones import find_zone
from router_core.types import utc_now

MAX_INSTRUCTION_CHARS = 500
_DEFAULT = "-"
CHOICES = {
    "language": (*LANGUAGES, _DEFAULT),
    "zone": (),
    "instructions": (),
    "length": ("short", _DEFAULT, "long"),
    "auto_memory": ("off", "suggest", "auto"),
    "rag_mode": ("off", "command", "llm"),
}


async def settings(call: Call) -> Reply:
    """`/settings [NAME [VALUE]]`."""
    name, value, *_ = (*call.argument.split(maxsplit=1), "", "")
    if name not in _names(call):
        return _overview(call)
    if call.chat.is_group and not call.is_admin:
        return Reply(call.say("settings.admins_only"), manner="toast")
    if not value or (CHOICES[name] and value not in CHOICES[name]):
        return await _ask(call, name)
    chosen: Any = value
    if value == _DEFAULT:
        chosen = "" if name == "instructions" else None
    elif name == "zone" and not (chosen := find_zone(value)):
        return Reply(call.say("settings.unknown_zone"), (_back(call, "zone"),))
    elif len(value) > MAX_INSTRUCTION_CHARS:
        refusal = call.say("settings.too_long", limit=MAX_INSTRUCTION_CHARS)
        return Reply(refusal, (_back(call, name),))
    changed = replace(call.preferences, **{name: chosen})
    await call.app.store.preferences.put(call.chat.scope, changed)
    say = Texts(changed.language or call.client_language)
    return _overview(replace(call, preferences=changed, say=say), "settings.saved")


def _names(call: Call) -> list[str]:
    """Facts are never extracted in a group."""
    return [name for name in CHOICES if name != "auto_memory" or not call.chat.is_group]


def _overview(call: Call, title: str = "settings.title") -> Reply:
    names, say = _names(call), call.say
    lines = [f"{say(f'settings.{name}')}: {_shown(call, name)}" for name in names]
    buttons = [call.button(f"settings.{name}", f"/settings {name}") for name in names]
    note = [say("settings.of_a_group")] * call.chat.is_group
    return Reply("\n".join([say(title), *note, "", *lines]), in_rows(buttons, 2))


def _current(call: Call, name: str) -> str:
    return getattr(call.preferences, name) or getattr(call.app.settings, name, None) or _DEFAULT


def _shown(call: Call, name: str) -> str:
    if name == "zone":
        now = utc_now().astimezone(zone := call.preferences.zone or call.app.settings.timezone)
        label = f"UTC{now:%z}".removesuffix("00") if str(zone).startswith("Etc/") else zone
        return call.say("settings.zone_now", zone=label, now=now)
    if name == "instructions":
        return clipped(call.preferences.instructions) or call.say("settings.no_instructions")
    return _label(call, name, _current(call, name))


def _label(call: Call, name: str, value: str) -> str:
    return call.say(f"settings.{name}_{'default' if value == _DEFAULT else value}")


async def _ask(call: Call, name: str) -> Reply:
    choices = [
        Button(
            "✓ " * (value == _current(call, name)) + _label(call, name, value),
            f"/settings {name} {value}",
        )
        for value in CHOICES[name]
    ]
    if not choices:
        await await_argument(call, Awaited("settings", name))
        choices = [call.button("settings.reset", f"/settings {name} {_DEFAULT}")]
    back = (call.button("page.back", "/settings"),)
    hint = [call.say("settings.as_a_reply")] * (call.chat.is_group and not CHOICES[name])
    return Reply(" ".join([call.say(f"settings.ask_{name}"), *hint]), (*in_rows(choices, 1), back))


def _back(call: Call, name: str) -> tuple[Button, ...]:
    return (call.button("settings.try_again", f"/settings {name}"),)
