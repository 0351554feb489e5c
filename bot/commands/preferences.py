"""`/settings`: a person's own, or in a group the group's."""

from dataclasses import replace

from bot.commands.call import Button, Call, Reply, clipped, in_rows, ticked
from bot.locales import LANGUAGES, Texts
from router_core.actions.deeds import SettingDeed
from router_core.actions.union import ChangeSetting
from router_core.types import utc_now
from router_core.usecases.dialogs import Awaited
from router_core.usecases.preferences import PRIVATE_ONLY, require_right_to_change
from router_core.web.leave import strictest

_DEFAULT = "-"
CHOICES = {
    "language": (*LANGUAGES, _DEFAULT),
    "answer_language": (*LANGUAGES, _DEFAULT),
    "zone": (),
    "address": (),
    "instructions": (),
    "length": ("short", _DEFAULT, "long"),
    "auto_memory": ("off", "suggest", "auto"),
    "rag_mode": ("off", "command", "llm"),
    "web": ("off", "ask", _DEFAULT),
}


async def settings(call: Call) -> ChangeSetting | Reply:
    """`/settings [NAME [VALUE]]`."""
    name, value, *_ = (*call.argument.split(maxsplit=1), "", "")
    if name not in _names(call):
        return _overview(call)
    require_right_to_change(call)
    if not value or (CHOICES[name] and value not in CHOICES[name]):
        return await _ask(call, name)
    return ChangeSetting(name, None if value == _DEFAULT else value)


async def receipt(deed: SettingDeed, call: Call) -> Reply:
    if deed.problem:
        again = call.button("settings.try_again", f"/settings {deed.name}")
        refusal = call.problem(deed)
        return refusal if refusal.manner == "toast" else replace(refusal, buttons=((again,),))
    changed, _ = await call.use_cases.preferences.of(call.chat)
    call = replace(call, preferences=changed)
    if deed.way == "command":
        say = Texts(changed.language or changed.answer_language or call.client_language)
        return _overview(replace(call, say=say), "settings.saved")
    return Reply(f"{call.say('settings.saved')} {_line(call, deed.name)}")


def _names(call: Call) -> list[str]:
    return [name for name in CHOICES if name not in PRIVATE_ONLY or not call.chat.is_group]


def _overview(call: Call, title: str = "settings.title") -> Reply:
    names, say = _names(call), call.say
    lines = [_line(call, name) for name in names]
    buttons = [call.button(f"settings.{name}", f"/settings {name}") for name in names]
    note = [say("settings.of_a_group")] if call.chat.is_group else []
    return Reply("\n".join([say(title), *note, "", *lines]), in_rows(buttons, 2))


def _line(call: Call, name: str) -> str:
    return f"{call.say(f'settings.{name}')}: {_shown(call, name)}"


def _current(call: Call, name: str) -> str:
    if name == "web":  # the owner's may be a mode that nobody can choose
        return call.preferences.web or _DEFAULT
    configured = getattr(call.use_cases.settings, name, None)
    return getattr(call.preferences, name) or configured or _DEFAULT


def _shown(call: Call, name: str) -> str:
    if name == "zone":
        zone = call.preferences.zone or call.use_cases.settings.timezone
        now = utc_now().astimezone(zone)
        label = f"UTC{now:%z}".removesuffix("00") if str(zone).startswith("Etc/") else zone
        return call.say("settings.zone_now", zone=label, now=now)
    if name == "web":
        return _label(call, name, strictest(call.use_cases.settings.web, call.preferences.web))
    if not CHOICES[name]:
        return clipped(getattr(call.preferences, name)) or call.say(f"settings.no_{name}")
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
