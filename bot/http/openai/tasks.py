"""Tells a client's own requests, for a title or a summary, from a person's messages. Pure.

Such a request is the whole conversation: it gives an assignment, and quotes a chat as its input.
"""

import math
import re
from collections.abc import Mapping

from bot.http.auth import USER_HEADER
from bot.http.openai.schemas import CompletionRequest
from bot.http.openai.transcript import Transcript
from router_core.text.words import ends

TASK_HEADER = "X-OpenWebUI-Task"
_SEARCHED_CHARS = 20_000
_A_WORD_OR_TWO = 10  # tokens

_HEADING = re.compile(r"#+ ?task\b", re.IGNORECASE)
# An assignment says so, or speaks of the person as of somebody else.
_ASSIGNS = re.compile(
    rf"\A{_HEADING.pattern}|\byour task\b|\bthe (?:user|speaker)\b|\buser query\b", re.IGNORECASE
)
_WANTS_JSON = re.compile(r"\bJSON\b")
_AS_OPEN_WEBUI_QUOTES = re.compile(r"^(?:USER|ASSISTANT): |</chat_history>", re.MULTILINE)
_SPEAKER = re.compile(r"^(user|assistant): ", re.MULTILINE | re.IGNORECASE)
# A last field that holds somebody's words, between fences or tags.
_QUOTED_FIELD = re.compile(
    r'^(?:message|query|responses?|answers?)\b[\w ]{0,30}:\s{0,2}(?:```|""")|</type>\s*+<text>',
    re.MULTILINE | re.IGNORECASE,
)
_QUERY_FIELD = re.compile(r"^Query: ", re.MULTILINE)
_LISTS_TOOLS = re.compile(r'"(?:parameters|tool_calls)"')


def is_client_task(
    body: CompletionRequest, transcript: Transcript, headers: Mapping[str, str]
) -> bool:
    # An Open WebUI that does not know the placeholder sends it as it is.
    if (named := headers.get(TASK_HEADER)) is not None and not named.startswith("{{"):
        return bool(named.strip())
    if transcript.earlier or transcript.begun or transcript.material.sources or body.tools:
        return False
    text = ends(transcript.question.text, _SEARCHED_CHARS)
    if not (_HEADING.match(text) or _may_be_open_webui(headers)):
        return False
    system = ends(transcript.system, _SEARCHED_CHARS)
    is_assignment = bool(_ASSIGNS.search(text))
    if _QUOTED_FIELD.search(text) and text.endswith(("```", '"""', ">", ":")):
        is_assignment |= body.sampling.get("num_predict", math.inf) <= _A_WORD_OR_TWO
        if is_assignment:
            return True
    quotes_a_chat = bool(_AS_OPEN_WEBUI_QUOTES.search(text))
    if body.stream:  # its page streams what a person reads
        return quotes_a_chat and bool(_HEADING.match(text))
    chooses_a_function = _QUERY_FIELD.search(text) and _LISTS_TOOLS.search(system)
    has_both_sides = len({name.lower() for name in _SPEAKER.findall(text)}) == 2
    return bool(
        chooses_a_function
        or (quotes_a_chat and (is_assignment or USER_HEADER in headers))
        or (has_both_sides and _WANTS_JSON.search(f"{system} {text}"))
    )


def _may_be_open_webui(headers: Mapping[str, str]) -> bool:
    """It calls through aiohttp. A script's own prompt may look just like one of its tasks."""
    agent = headers.get("User-Agent", "")
    return not agent or "aiohttp" in agent or USER_HEADER in headers or TASK_HEADER in headers
