"""The time, the subject and the target of what the model read as an order about reminders. Pure."""

import re
from dataclasses import replace

from router_core.actions.deeds import ReminderDeed, can_be_undone
from router_core.actions.gate import Topic, chances
from router_core.actions.reader.quoting import Said, supported, verbatim
from router_core.actions.reader.request import READ_CHARS, Scene
from router_core.actions.rules import best_matches, means_the_digest, names_the_digest
from router_core.actions.union import (
    Action,
    CancelReminder,
    ChangeReminder,
    SetReminder,
    ShowReminders,
    Undo,
)
from router_core.reminders.numerals import with_digits
from router_core.reminders.phrases import (
    DEFAULT_TEXTS,
    Request,
    has_a_condition,
    read_request,
    read_time,
    without_times,
)
from router_core.reminders.spotting import Kind, agrees_with, may_name_a_time, times_in
from router_core.reminders.timing import falls_on
from router_core.reminders.vocabulary import SHIFT, When
from router_core.text.words import terms

_WITH_NO_TIME = 0.2
"""The gate's chance that it takes for "when?" to be asked."""
_KINDS: dict[str, Kind] = {
    "set_reminder": "reminder",
    "set_task": "reminder",
    "set_timer": "timer",
    "set_alarm": "alarm",
}
_ORDER_WORD = re.compile(r"(?i)remind|timer|alarm|wake me|напом[ин]|таймер|будильник|буди меня")
_RECORD = re.compile(r"(?i)reminder|timer|alarm|напомин[а]?[нл]|таймер|будильник")
_REMIND_ME = re.compile(r"(?i)remind me|напомни")
_OWN_REMINDERS = re.compile(r"(?i)\b(?:reminders|напоминания)\b")
_NOT_TO_SEND = re.compile(r"(?i)(?:n['’]?t|\b(?:not|never|stop|не|хватит)) (?:send|присыл)")
_BARE_NUMBER = re.compile(r"[^\d]*?(?<!\bat )(?<!\bв )\b(\d{1,3})(?: instead| please)?\W*")
_ALL = re.compile(r"(?i)\b(?:all|every\w*|both|вс[её]х?|об[ае])\b")
_KIND_OF_TEXT = {
    "timer": re.compile(r"(?i)timer|таймер"),
    "alarm": re.compile(r"(?i)alarm|будильник"),
}


def with_one_question(actions: list[Action]) -> tuple[Action, ...]:
    """Reminders that lack a time become one, since there is only one answer to "when?"."""
    untimed = [
        each for each in actions if isinstance(each, SetReminder) and not each.request.when.said
    ]
    if untimed[1:]:
        subject = "; ".join(each.request.subject for each in untimed if each.request.subject)
        joined = replace(untimed[0], request=replace(untimed[0].request, subject=subject))
        return *(each for each in actions if each not in untimed), joined
    return tuple(actions)


def new_reminder(said: Said, scene: Scene, is_alone: bool) -> SetReminder | None:
    kind, words = _KINDS[said.do], _own_part(said, scene, is_alone)
    subject = supported(said.what, [scene.words, *scene.context, *scene.subjects_in_mind])
    when = _time(said, scene, kind, words)
    if not (when.said or scene.is_claimed or chances(scene.words)[Topic.REMINDER] >= _WITH_NO_TIME):
        return None
    # The model may have copied the order or the time along with the subject.
    may_be_the_order = not (said.do == "set_task" and _OWN_REMINDERS.search(subject))
    if may_be_the_order and _ORDER_WORD.search(subject):
        subject = read_request(subject).subject
    if times_in(subject, kind) == when:
        subject = without_times(subject)
    is_bare = kind != "reminder" or len(terms(subject)) <= 2
    if may_be_the_order and is_bare and _ORDER_WORD.search(subject):
        subject = ""
    whom = verbatim(said.whom, scene.words) if terms(said.whom) else ""
    return SetReminder(Request(when, subject if terms(subject) else "", kind=kind), words, whom)


def new_task(said: Said, scene: Scene, is_alone: bool) -> Action | None:
    """A small model says `set_task` of whatever speaks of sending."""
    words = _own_part(said, scene, is_alone)
    if _NOT_TO_SEND.search(words):
        return CancelReminder(_meant(said, scene, words, by_time=False)[0], is_sure=False)
    is_now = not (may_name_a_time(words) or "присыл" in words.lower())  # that verb means "always"
    if is_now and names_the_digest(what := verbatim(said.what, words)) and means_the_digest(what):
        return ShowReminders(as_digest=True)
    found = new_reminder(said, scene, is_alone)
    return replace(found, is_task=True) if found else None


def is_only_a_shift(words: str) -> bool:
    """True of "add 5 minutes", which is about a timer that is already set."""
    return bool((when := times_in(words, "reminder")) and when.said <= SHIFT)


def _own_part(said: Said, scene: Scene, is_alone: bool) -> str:
    """The person's words that concern this action."""
    return scene.words[:READ_CHARS] if is_alone else verbatim(said.quote, scene.words)


def _time(said: Said, scene: Scene, kind: Kind, words: str) -> When:
    """The grammar's reading of the person's words where it is whole, or else of the model's."""
    if has_a_condition(words):  # the model would drop it, and the wrong reminder would be set
        return When(unclear=True)
    own = times_in(words, kind)
    if own and own.said <= SHIFT and said.do != "change_reminder":  # "an hour before" what?
        anchors = (times_in(text, kind) for text in scene.context)
        return next((own | each for each in anchors if each), own)
    if own:
        return own
    sources = [scene.words[:READ_CHARS], *scene.context]
    named = {int(n) for text in sources for n in re.findall(r"\d{1,4}", with_digits(text)[0])}
    hours = {*named, *(n + 12 for n in named), 0, 1}
    # A small model makes times up, and miscounts. A question is better than the wrong time.
    is_theirs = hours.issuperset(map(int, re.findall(r"\d{1,4}", said.when)))
    restated = (
        read_time(re.sub(r"^in (?=.* before )", "", said.when), kind)
        if any(map(may_name_a_time, sources))
        else None
    )
    return restated if restated and is_theirs and agrees_with(restated, words) else When()


def change(said: Said, scene: Scene, is_alone: bool) -> ChangeReminder | SetReminder:
    words = _own_part(said, scene, is_alone)
    when = _time(said, scene, "reminder", words)
    recent = [each for each in scene.deeds if isinstance(each, ReminderDeed)]
    if not best_matches(words, [each.name for each in scene.reminders]):
        order = _REMIND_ME.search(words)
        if order and terms(subject := read_request(words[order.start() :]).subject)[1:]:
            return SetReminder(Request(when, subject), words)  # it has a subject of its own
        if recent and recent[-1].subject:
            return SetReminder(Request(when, recent[-1].subject), words)  # it is not set yet
    ids, is_sure = _meant(said, scene, words, by_time=False)
    # After "a 10 minute timer", "make it 9" is no hour.
    number = _BARE_NUMBER.fullmatch(with_digits(words)[0])
    if number and recent and (seconds := recent[-1].length) and scene.reminders_in_mind == [*ids]:
        when = When(
            delay=(0, 0, int(number[1]) * (60 if seconds % 3600 or int(number[1]) > 12 else 3600))
        )
    return ChangeReminder(ids, when, is_sure)


def cancellation(said: Said, scene: Scene, is_alone: bool) -> CancelReminder | Undo:
    is_named = best_matches(scene.words, [each.name for each in scene.reminders])
    last = scene.deeds[-1] if scene.deeds else None
    is_bare = len(terms(scene.words)) <= 1 and not is_named
    if last and is_bare and can_be_undone(last) and not isinstance(last, ReminderDeed):
        return Undo(last.id)  # "cancel that", after something else was done
    words = _own_part(said, scene, is_alone)
    ids, is_sure = _meant(said, scene, words, by_time=True)
    if _NOT_TO_SEND.search(words) and may_name_a_time(words):  # perhaps only "on weekends"
        is_sure = False
    return CancelReminder(ids, all_of_them=is_sure and bool(_ALL.search(words)), is_sure=is_sure)


def _meant(said: Said, scene: Scene, words: str, *, by_time: bool) -> tuple[tuple[int, ...], bool]:
    """The reminders that may be meant, and whether the words leave no doubt about the others.

    The person's words outrank the model's number.
    """
    among, is_sure = [*scene.reminders, *scene.unlisted], True
    when = times_in(words, "reminder") if by_time else None
    of_kind = [
        each
        for kind, named in _KIND_OF_TEXT.items()
        for each in among
        if named.search(words) and each.text in DEFAULT_TEXTS[kind].values()
    ]
    if matches := best_matches(
        _RECORD.sub("", without_times(words)), [each.name for each in among]
    ):
        among = [among[at] for at in matches]
    elif when:
        among = [e for e in of_kind or among if falls_on(when, e.due, scene.caller.at, e.zone)]
    elif of_kind:
        among = of_kind
    else:
        recent = [each for each in among if each.id in scene.reminders_in_mind]
        number = int(said.which) if re.fullmatch(r"[1-9]\d?", said.which) else 0
        picked = scene.reminders[number - 1 : number] if number else []
        simple = with_digits(without_times(words))[0]
        is_numbered = picked and re.search(rf"\b{number}(?:th)?\b", simple)
        # "The yoga reminder" has a word besides the verb and the noun, and none here has it.
        is_other = _RECORD.search(words) and len(terms(_ALL.sub("", simple))) > 2
        if is_numbered:
            among = [*picked]
        elif is_other:
            is_sure = False
        elif not _ALL.search(words):
            among = [each for each in picked if each in recent] or recent or among
    return tuple(each.id for each in among), is_sure
