"""A client's messages as earlier exchanges and a new question. Pure."""

import binascii
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from bot.commands import COMMANDS, parse_command
from bot.http.errors import bad_request
from bot.http.openai.schemas import ChatMessage
from bot.http.schemas import within_limit
from router_core.images import MAX_IMAGES, as_jpeg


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

    @property
    def is_client_task(self) -> bool:
        """Open WebUI's own request for a title, tags or a summary, which no person has typed."""
        text = self.question.text
        quotes_a_chat = "<chat_history>" in text or "<type>" in text or "\nASSISTANT: " in text
        return not self.earlier and text.startswith("### Task:") and quotes_a_chat


def read_transcript(messages: Sequence[ChatMessage], *, with_commands: bool) -> Transcript:
    spoken = [m for m in messages if m.role in ("user", "assistant") and (m.text or m.image_urls)]
    last = next((m for m in reversed(messages) if m.role in ("user", "assistant")), None)
    if not spoken or spoken[-1] is not last or last.role != "user":
        raise bad_request("messages must end with one from the user, which is not empty.")
    # An assistant that spoke first answered an empty question.
    chain = [Message([])] if spoken[0].role == "assistant" else []
    for _, group in groupby(spoken, lambda said: said.role):
        run = list(group)
        chain.append(Message(_as_meant(run) if with_commands else run))
        within_limit(chain[-1].text)
    return Transcript(list(zip(chain[:-1:2], chain[1::2], strict=True)), chain[-1])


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
