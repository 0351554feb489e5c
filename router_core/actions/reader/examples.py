"""The reader's instruction and examples. Measure a change with `python -m benchmarks.actions`."""

from collections.abc import Callable, Sequence

from router_core.actions.gate import Topic
from router_core.inference.structured import with_examples
from router_core.types import ChatMessage

_INSTRUCTION = """\
You keep my reminders, lists and notes. Do not answer my "Message": say in JSON what it asks of you.
"do" is one of:
set_reminder, set_timer, set_alarm: a new one. "when" is its time in English, or "" if I gave none
show_reminders: I ask about my reminders, alarms or timers
change_reminder, cancel_reminder: "which" is its number, "all", or "" if unclear
add_to_list, remove_from_list, clear_list, show_list: my shopping, todo or other lists
save_fact, forget_fact: I tell you to keep or to erase a note
show_memory: I ask for all that you know about me
set_length, set_language, set_timezone, set_my_name: how you answer from now on
undo: take back what you just did
use_tool: it needs one of the "Tools"
chat: anything else, such as talk, thanks, general knowledge, advice, other services
"quote" is my exact words."""

SEVERAL = "It may ask for several things."

_Example = tuple[str, str, list[dict[str, object]]]


def _one(said: str, do: str, *, scene: str = "", **fields: object) -> _Example:
    return scene, said, [{"do": do, "quote": said, **fields}]


def _chat(said: str, scene: str = "") -> _Example:
    return scene, said, [{"do": "chat"}]


def _several(said: str, *actions: dict[str, object]) -> _Example:
    return f"{SEVERAL}\n", said, [*actions]


_JUST_SET = "Reminders: 1) call the bank; 2) oven\nJust now you set reminder 2.\n"
_EXAMPLES: tuple[_Example, ...] = (
    _one(
        "nudge me friday at four about the vet", "set_reminder", when="Friday 4:00", what="the vet"
    ),
    _chat("remind me who wrote Dracula"),
    _one("кончились рис и мыло, запиши", "add_to_list", list="shopping", items=["рис", "мыло"]),
    _one("when is my alarm on sunday", "show_reminders"),
    _one("gate is fixed, take it off my tasks", "remove_from_list", list="todo", items=["gate"]),
    _one("I need a reminder to pay rent", "set_reminder", when="", what="pay rent"),
    _one("did I put socks on the camping list", "show_list", list="camping"),
    _one(
        "нет, лучше сорок минут",
        "change_reminder",
        scene=_JUST_SET,
        which="2",
        when="in 40 minutes",
    ),
    _one("and at 6 to feed Rex", "set_reminder", scene=_JUST_SET, when="6:00", what="feed Rex"),
    _chat("ok, forget it, thanks"),
    _one("jot down locker code is 7741", "save_fact", what="locker code is 7741"),
    _one("delete my gifts list", "clear_list", list="gifts"),
    _chat("my son is six, book us a taxi"),
    _several(
        "how tall is Everest? time 3 minutes for tea and add jam",
        {"do": "answer", "quote": "how tall is Everest?"},
        {
            "do": "set_timer",
            "quote": "time 3 minutes for tea",
            "when": "in 3 minutes",
            "what": "tea",
        },
        {"do": "add_to_list", "quote": "add jam", "list": "shopping", "items": ["jam"]},
    ),
    _one("сотри мой номер машины", "forget_fact", what="номер машины"),
    _one("turn off my alarm", "cancel_reminder", which=""),
    _one("start a list for books", "add_to_list", list="books", items=[]),
    _one("what did I want to be reminded of", "show_reminders"),
    _one("I'm in Omsk now, fix the time", "set_timezone", value="Omsk"),
    ("Tools: parcel_status (Tracks a parcel)\n", "where is order 5512", [{"do": "use_tool"}]),
    _chat("do you like music", "Tools: play_song (Plays a song)\n"),
    ("Tools: get_fare (Finds a fare)\n", "Find me the fare to Bath", [{"do": "use_tool"}]),
)


_SELDOM = {
    Topic.TASK: (
        '"do" may also be set_task: you are to write or find "what", and send it to me "when".',
        (
            _one(
                "on Sundays at 6 send me a riddle",
                "set_task",
                when="every Sunday 6:00",
                what="a riddle",
            ),
            _one("завтра в 7 пришли разминку", "set_task", when="tomorrow 7:00", what="разминку"),
        ),
    ),
    Topic.WATCH: (
        '"do" may also be set_watch: you keep checking "what", and tell me when it fails or '
        'changes. Its "value" is is_up if a site or a machine may stop answering. '
        "Or show_watches, pause_watch, resume_watch, remove_watch.",
        (
            _one("shout if the printer goes down", "set_watch", value="is_up", what="the printer"),
            _one("сообщи, если /mnt заполнится", "set_watch", value="disk_space", what="/mnt"),
            _one(
                "ping me when blog.lan has a new post",
                "set_watch",
                value="new_content",
                what="blog.lan",
            ),
            _one("хватит следить за камерой", "remove_watch", what="камерой"),
            _one("what are you monitoring", "show_watches"),
        ),
    ),
}
"""Each follows the instruction only when it is offered, so that other messages do not pay."""


def instruction(offers: Callable[[Topic], bool]) -> list[ChatMessage]:
    parts = [(_INSTRUCTION, _EXAMPLES), *(_SELDOM[topic] for topic in _SELDOM if offers(topic))]
    return [message for text, examples in parts for message in _messages(text, examples)]


def _messages(text: str, examples: Sequence[_Example]) -> list[ChatMessage]:
    shown = ((f"{scene}Message: {said}", {"actions": does}) for scene, said, does in examples)
    return with_examples(text, shown)
