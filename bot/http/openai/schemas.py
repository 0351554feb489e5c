"""The bodies of OpenAI's protocol. A request's other fields are ignored, as clients send many."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from bot.http.schemas import MessageText, Schema, Text, TurnObject, trimmed

MAX_MESSAGES = 10_000
_SAME_NAMES = {"temperature", "top_p", "seed", "presence_penalty", "frequency_penalty"}


class ImageUrl(Schema):
    url: Text = Field(description="A `data:` URL. No other is fetched.")


class Part(Schema):
    type: Literal["text", "image_url", "refusal"]
    text: MessageText = ""
    image_url: ImageUrl | None = None


class ChatMessage(Schema):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[Part] = Field([], description="Or simply a text.")

    @field_validator("content", mode="before", json_schema_input_type=str | list[Part] | None)
    @classmethod
    def _as_parts(cls, content: object) -> object:
        return [{"type": "text", "text": content}] if isinstance(content, str) else content or []

    @property
    def text(self) -> str:
        return trimmed("\n".join(part.text for part in self.content if part.text))

    @property
    def image_urls(self) -> list[str]:
        return [part.image_url.url for part in self.content if part.image_url]


class JsonSchema(Schema):
    shape: dict[str, Any] | None = Field(None, alias="schema")


class ResponseFormat(Schema):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None

    @model_validator(mode="after")
    def _has_its_schema(self) -> Self:
        if self.type == "json_schema" and not self.json_schema:
            raise ValueError("the type json_schema needs the field json_schema")
        return self


class StreamOptions(Schema):
    include_usage: bool | None = None


class CompletionRequest(Schema):
    model: Text = Field("auto", description="`auto` routes, and a role's name pins that role.")
    messages: list[ChatMessage] = Field(min_length=1, max_length=MAX_MESSAGES)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    presence_penalty: float | None = Field(None, ge=-2, le=2)
    frequency_penalty: float | None = Field(None, ge=-2, le=2)
    seed: int | None = Field(None, ge=-(2**63), lt=2**63)
    stop: Text | list[Text] | None = None
    response_format: ResponseFormat | None = None
    user: Any = Field(
        None, description="With the guest token: who is asking, unless X-OpenWebUI-User-Id says."
    )
    n: int | None = Field(None, ge=1, le=1)
    tools: Any = Field(None, description="They are never called.")
    tool_choice: str | dict[str, Any] | None = Field(
        None, description="`auto` or `none`: a client's own tools are never called."
    )

    @model_validator(mode="after")
    def _demands_no_call(self) -> Self:
        if self.tool_choice not in (None, "auto", "none"):
            raise ValueError("Strelka calls only its own tools, so leave tool_choice out")
        return self

    @property
    def sampling(self) -> dict[str, Any]:
        """By Ollama's names."""
        options = self.model_dump(include=_SAME_NAMES, exclude_none=True)
        if tokens := self.max_completion_tokens or self.max_tokens:
            options["num_predict"] = tokens
        if self.stop:
            options["stop"] = [self.stop] if isinstance(self.stop, str) else self.stop
        return options

    @property
    def answer_schema(self) -> dict[str, Any] | None:
        if not (wanted := self.response_format) or wanted.type == "text":
            return None
        given = wanted.json_schema if wanted.type == "json_schema" else None
        return (given and given.shape) or {"type": "object"}


class Model(Schema):
    id: str
    object: Literal["model"]
    created: int
    owned_by: str


class Models(Schema):
    object: Literal["list"]
    data: list[Model]


class Answer(Schema):
    role: Literal["assistant"]
    content: str


class CompletionChoice(Schema):
    index: int
    message: Answer
    finish_reason: Literal["stop", "length"]


class Usage(Schema):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class Completion(Schema):
    id: str
    object: Literal["chat.completion"]
    created: int
    model: str
    choices: list[CompletionChoice] = Field(min_length=1, max_length=1)
    usage: Usage
    strelka: TurnObject | None
