"""`/settings`: a person's own, or in a group the group's."""

from dataclasses import replace

from bot.commands.call import Button, Call, Reply, clipped, in_rows, ticked
from bot.locales import LANGUAGES, Texts
from router_core.types import utc_now
from router_core.usecases import Rejected
from router_core.usecases.dialogs import Awaited
from router_core.usecases.preferences import require_right_to_change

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
    require_right_to_change(call)
    if not value or (CHOICES[name] and value not in CHOICES[name]):
        return await _ask(call, name)
    try:
        chosen = None if value == _DEFAULT else value
        changed = await call.use_cases.preferences.change(call, name, chosen)
    except Rejected as rejected:
        again = call.button("settings.try_again", f"/settings {name}")
        return replace(call.explain(rejected), buttons=((again,),))
    say = Texts(changed.language or call.client_language)
    return _overview(replace(call, preferences=changed, say=say), "settings.saved")


def _names(call: Call) -> list[str]:
    """Facts are never extracted in a group."""
    return [name for name in CHOICES if name != "auto_memory" or not call.chat.is_group]


def _overview(call: Call, title: str = "settings.title") -> Reply:
    names, say = _names(call), call.say
    lines = [f"{say(f'settings.{name}')}: {_shown(call, name)}" for name in names]
    buttons = [call.button(f"settings.{name}", f"/settings {name}") for name in names]
    note = [say("settings.of_a_group")] if call.chat.is_group else []
    return Reply("\n".join([say(title), *note, "", *lines]), in_rows(buttons, 2))


def _current(call: Call, name: str) -> str:
    configured = getattr(call.use_cases.settings, name, None)
    return getattr(call.preferences, name) or configured or _DEFAULT


def _shown(call: Call, name: str) -> str:
    if name == "zone":
        zone = call.preferences.zone or call.use_cases.settings.timezone
        now = utc_now().astimezone(zone)
        label = f"UTC{now:%z}".removesuffix("00") if str(zone).startswith("Etc/") else zone
        return call.say("settings.zone_now", zone=label, now=now)
    if name == "instructions":
        return clipped(call.preferences.instructions) or call.say("settings.no_instructions")
    return _label(call, name, _current(call, name))


def _label(call: Call, name: str, value: str) -> str:
    return call.say(f"settings.{name}_{'default' if value == _DEFAULT else value}")


async def _ask(call: Call, name: str) -> Reply:
    text, current = call.say(f"settings.ask_{name}"), _current(call, name)
    choices = [
        Button(ticked(_label(call, name, value), value == current), f"/settings {name} {value}")
        for value in CHOICES[name]
    ]
    if not choices:
        await call.use_cases.dialogs.await_answer(call, Awaited("settings", name))
        choices = [call.button("settings.reset", f"/settings {name} {_DEFAULT}")]
        if call.chat.is_group:
            text += " " + call.say("settings.as_a_reply")
    return Reply(text, (*in_rows(choices, 1), (call.button("page.back", "/settings"),)))
