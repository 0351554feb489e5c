"""Writes out a poll, a checklist, a contact, a venue or a location as text."""

import re

from aiogram.types import Contact, ExternalReplyInfo, Location, Message, Poll

from bot.locales import Texts

_CARD_FIELD = re.compile(
    r"(?im)^(?:\w+\.)?(TEL|EMAIL|ORG|TITLE|ADR|URL|BDAY|NOTE)(?:;[^:\n]*)?:(.+)"
)


def shared_in(message: Message | ExternalReplyInfo, say: Texts) -> str:
    """Returns "" if it has none of them."""
    if message.poll:
        lines = _poll(message.poll, say)
    elif checklist := message.checklist:
        lines = [say("sent.checklist", title=checklist.title)]
        lines += (f"- [{'x' if t.completion_date else ' '}] {t.text}" for t in checklist.tasks)
    elif message.contact:
        lines = _contact(message.contact, say)
    elif venue := message.venue:
        title = say("sent.venue", title=venue.title)
        lines = [title, venue.address, _location(venue.location, say)]
    else:
        lines = [_location(message.location, say)] if message.location else []
    return "\n".join(filter(None, lines))


def _poll(poll: Poll, say: Texts) -> list[str]:
    lines = [say("sent.poll", question=poll.question), poll.description or ""]
    for number, option in enumerate(poll.options):
        remarks = [say("sent.votes", count=option.voter_count)] if poll.total_voter_count else []
        if number in (poll.correct_option_ids or ()) or number == poll.correct_option_id:
            remarks.append(say("sent.right_answer"))
        lines.append(f"- {option.text} ({', '.join(remarks)})" if remarks else f"- {option.text}")
    return [*lines, poll.explanation or ""]


def _contact(contact: Contact, say: Texts) -> list[str]:
    name = f"{contact.first_name} {contact.last_name or ''}".strip()
    card = re.sub(r"\r?\n[ \t]", "", contact.vcard or "")  # a long line is folded
    return [
        say("sent.contact", name=name, phone=contact.phone_number),
        *(
            f"{field.upper()}: {' '.join(value.replace(';', ' ').split())}"
            for field, value in _CARD_FIELD.findall(card)
            if value.strip() != contact.phone_number
        ),
    ]


def _location(location: Location, say: Texts) -> str:
    return say("sent.location", latitude=location.latitude, longitude=location.longitude)
