"""A client's messages as earlier exchanges and a new question. Pure."""

import binascii
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from bot.commands import COMMANDS, parse_command
from bot.http.errors import bad_request
from bot.http.openai.material import Unwrapped, joined, unwrap_message, unwrap_system
from bot.http.openai.schemas import ChatMessage
from bot.http.schemas import within_limit
from router_core.images import MAX_IMAGES, as_jpeg
from router_core.types import Material


@dataclass(frozen=True)
class Message:
    """What one side said with no reply in between."""

    parts: Sequence[ChatMessage]

    @cached_property
    def text(self) -> str:
        return "\n\n".join(said.text for said in self.parts if said.text)

    @property
    def image_urls(self) -> list[str]:
        return [url for said in self.parts for url in said.image_urls]


@dataclass(frozen=True)
class Transcript:
    earlier: Sequence[tuple[Message, Message]]
    question: Message
    system: str
    material: Material
    """What came with the question. No earlier message has any."""
    begun: str
    """The answer so far, with any white space at its end, if the client wants it continued."""


def read_transcript(messages: Sequence[ChatMessage], *, with_commands: bool) -> Transcript:
    prompts = [unwrap_system(m.text) for m in messages if m.role in ("system", "developer")]
    spoken, materials = _spoken(messages)
    # An assistant that spoke first answered an empty question.
    chain = [Message([])] if spoken[0].role == "assistant" else []
    for _, group in groupby(spoken, lambda said: said.role):
        run = list(group)
        chain.append(Message(_as_meant(run) if with_commands else run))
        within_limit(chain[-1].text)
    begun = ""
    if spoken[-1].role == "assistant":
        last = spoken[-1].content[-1].text
        begun = chain.pop().text + last[len(last.rstrip()) :]
    return Transcript(
        earlier=list(zip(chain[:-1:2], chain[1::2], strict=True)),
        question=chain[-1],
        system="\n\n".join(each.words for each in prompts if each.words),
        material=joined([*(each.material for each in prompts), *materials]),
        begun=begun,
    )


def _spoken(messages: Sequence[ChatMessage]) -> tuple[list[ChatMessage], list[Material]]:
    """The messages that say something, in their authors' words, and the last one's material."""
    spoken: list[ChatMessage] = []
    found: list[Unwrapped] = []
    ends_well = False
    for message in (each for each in messages if each.role in ("user", "assistant")):
        said, has_files = message, False
        if message.role == "user":
            found = [unwrap_message(part.text) for part in message.content]
            said, has_files = _with_words(message, found), any(its.has_files for its in found)
        is_empty = not (said.text or said.image_urls or has_files)
        if is_empty and message.text and not (spoken and spoken[-1].role == "assistant"):
            said, found, is_empty = message, [], False  # no answer waits for its rest
        if not is_empty:
            spoken.append(said)
        # To continue an answer about a file, Open WebUI adds the template with no words.
        ends_well = not is_empty or bool(message.text)
        ends_well |= message.role == "assistant" and message is messages[-1]
    if not (ends_well and any(said.role == "user" for said in spoken)):
        raise bad_request(
            "messages must end with one from the user, which is not empty, "
            "or with an answer to continue."
        )
    return spoken, [its.material for its in found]


def _with_words(message: ChatMessage, found: Sequence[Unwrapped]) -> ChatMessage:
    if all(part.text == its.words for part, its in zip(message.content, found, strict=True)):
        return message
    parts = [
        part.model_copy(update={"text": its.words})
        for part, its in zip(message.content, found, strict=True)
    ]
    return message.model_copy(update={"content": parts})


def _as_meant(run: list[ChatMessage]) -> list[ChatMessage]:
    """A question that failed has no answer after it, so a command may follow it at once."""
    meant = run[:1]
    for said in run[1:]:
        command = parse_command(said.text) if said.role == "user" else None
        if not (command and command.name in COMMANDS):
            meant.append(said)
        elif command.name != "retry":
            meant = [said]
    return meant


def read_images(urls: Sequence[str]) -> tuple[bytes, ...]:
    if len(urls) > MAX_IMAGES:
        raise bad_request(f"A message may have {MAX_IMAGES} images. Send the rest in another.")
    return tuple(map(_image, urls))


def _image(url: str) -> bytes:
    head, _, encoded = url.partition(",")
    if not (head.startswith("data:") and head.endswith(";base64")):
        raise bad_request("Strelka fetches no URL. Send the image as data:image/png;base64,…")
    try:
        image = as_jpeg(binascii.a2b_base64(encoded))
    except ValueError:
        image = None
    if image is None:
        raise bad_request("An image cannot be read. Send a JPEG, PNG or WebP of a usual size.")
    return image
