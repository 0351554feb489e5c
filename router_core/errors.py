"""Failures that a person can act on. Each message names the cause and the remedy."""

from typing import Any


class StrelkaError(Exception):
    """Shown to the owner as it is, without a traceback."""


class InputError(StrelkaError):
    """A mistake in a setting, a file or a command."""


class StoreError(StrelkaError):
    """The database cannot be opened or written."""


class SessionGone(StrelkaError):
    """A turn's conversation was erased, or passed to another owner, before the turn was saved."""


class SetupError(StrelkaError):
    """Ollama or a model could not be installed or started."""


class LibraryUnreachable(SetupError):
    """A download site did not answer, so another source is worth trying."""


class OllamaTooOld(SetupError):
    """The library keeps a model from this version of Ollama."""


class Rejected(Exception):
    """The request was not carried out. `reason` is the key of the text that says why."""

    def __init__(self, reason: str, **values: object) -> None:
        super().__init__(reason)
        self.reason = reason
        self.values: dict[str, Any] = values


class ModelError(StrelkaError):
    """A model gave no answer. Front ends translate it by `kind`."""

    kind = "failed"
    template = "{model} failed: {detail}. Try again; `strelka doctor` checks the set-up."

    def __init__(self, model: str = "", detail: str = "") -> None:
        super().__init__(self.template.format(model=model or "Ollama", detail=detail))
        self.model = model
        self.detail = detail

    @property
    def may_be_the_prompts_fault(self) -> bool:
        """Then the same prompt is likely to fail in the same way again."""
        return self.kind in ("failed", "broken")


class ServerUnreachable(ModelError):
    kind = "unreachable"
    template = "Ollama does not answer at {detail}. Start it, or correct OLLAMA_HOST or its url."


class ModelMissing(ModelError):
    kind = "missing"
    template = "{model} is not installed. Run `ollama pull {model}` or `strelka setup`."


class ModelTimeout(ModelError):
    kind = "timeout"
    template = "{model} stopped responding. Try again; `strelka doctor` checks the set-up."


class StreamBroken(ModelError):
    kind = "broken"
    template = "The connection to {model} broke. Try again; Ollama's log may say why."


class MalformedCall(ModelError):
    """The server could not parse a call to a tool, and ended the stream."""


class EmptyAnswer(ModelError):
    kind = "empty"
    template = "{model} gave an empty answer. Try again, or put the question differently."


class WrongFormat(ModelError):
    template = (
        "{model} ignored response_format twice: {detail}. "
        "Allow more tokens, simplify the schema, or pin another role."
    )


class OutOfMemory(ModelError):
    kind = "memory"
    template = "{model} does not fit in memory. Use a smaller one, or lower STRELKA_CONTEXT_TOKENS."


class QueueFull(ModelError):
    kind = "busy"
    template = "Too many messages wait for {model}. Try again soon, or raise STRELKA_QUEUE_LIMIT."


class ToolsRefused(ModelError):
    """The turn asks again without them."""


class NoVision(ModelError):
    kind = "blind"
    template = "None of the roles' models can see images. Give a role one that can, as gemma3 does."


class NoText(NoVision):
    kind = "no_text"
    template = "None of the roles' models can see images, and OCR found no text in this one."


class ToolFailed(Exception):
    """Its text is one English sentence, for the model and perhaps for the person."""


class BadArguments(ToolFailed):
    """Nothing was done. The text says what would be right."""
