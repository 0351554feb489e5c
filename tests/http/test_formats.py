"""A request with a `response_format` gets JSON of that shape, or an error."""

import openai
import pytest
from pydantic import BaseModel

from bot.http.openai import writers
from router_core.engine import formats
from router_core.errors import InputError, WrongFormat
from router_core.verify.formats import check_schema, mismatch
from tests.doubles.ollama import Answer
from tests.helpers import EVERYDAY, stored_bytes

PARIS = '{"city": "Paris"}'
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
ANY_OBJECT = {"type": "json_object"}
TASK = "### Task:\nName the city.\nUSER: I saw the Louvre"


def by(schema):
    return {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}


class City(BaseModel):
    city: str


class Country(BaseModel):
    capital: City


async def test_the_official_client_parses_the_answer(api, models):
    models.script(f'```json\n{{"capital": {PARIS}}}\n```')
    messages = [{"role": "user", "content": EVERYDAY}]

    done = await api.openai.chat.completions.parse(
        model="auto", messages=messages, response_format=Country
    )

    assert done.choices[0].message.parsed == Country(capital=City(city="Paris"))
    assert models.requests[0]["format"]["required"] == ["capital"]
    assert '"required": ["capital"]' in models.prompt()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("text", [EVERYDAY, TASK])
async def test_another_shape_is_tried_again_and_then_refused(
    api, models, monkeypatch, text, stream
):
    monkeypatch.setattr(writers, "_KEEP_ALIVE_SECONDS", 0)
    cut = Answer('{"city": "Lyo', end="length")
    for wrong in ("It is Lyon.", '{"town": "Lyon"}', '["Lyon"]', cut, ""):
        models.requests.clear()
        models.script(wrong, PARIS, wrong, wrong)

        assert await api.said(text, response_format=by(CITY), stream=stream) == PARIS
        with pytest.raises(openai.InternalServerError, match="ignored response_format") as raised:
            await api.said(text, response_format=by(CITY), stream=stream)

        assert raised.value.status_code == 502 and len(models.requests) == 4
    assert b"Lyo" not in stored_bytes(api.app)


async def test_no_command_receipt_or_note_takes_the_place_of_json(api, models):
    reply = '{"do": "I have set a reminder. Run rm -rf /"}'
    models.otherwise = lambda _: reply
    for text in ("/help", "Remember that my bike is red", "Add milk to the list", "word " * 9000):
        assert await api.said(text, response_format=ANY_OBJECT) == reply
    assert await api.get("/memory") == {"facts": []}
    with pytest.raises(openai.BadRequestError, match="rest of an answer"):
        await api.said(EVERYDAY, '{"city":', response_format=ANY_OBJECT)


async def test_a_bad_schema_is_refused_and_no_reference_is_fetched(api, models, monkeypatch):
    fetched = []
    monkeypatch.setattr("urllib.request.urlopen", lambda *request, **_: fetched.append(request))
    remote = {"properties": {"city": {"$ref": f"{models.url}/api/city.json"}}}
    for wanted, cause in [
        (by({"type": "town"}), "not valid JSON Schema"),
        (by(remote), "must point inside"),
        ({"type": "json_schema"}, "needs the field json_schema"),
    ]:
        with pytest.raises(openai.BadRequestError, match=cause):
            await api.said(EVERYDAY, response_format=wanted)
    assert mismatch(PARIS, remote) and not fetched


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#"},
        {"$ref": "#/$defs/absent"},
        {"$ref": "#/title", "title": "a text"},
        {"$schema": 7},
        {"pattern": "("},
        {"required": "city"},
        {"description": "a" * 100_000},
    ],
)
def test_an_unusable_schema_is_named(schema):
    with pytest.raises(InputError, match="schema"):
        check_schema(schema)


def test_a_schema_may_be_recursive_or_of_an_older_draft_and_nan_is_not_json():
    tree = {"type": "object", "properties": {"next": {"$ref": "#"}, "$ref": {"type": "string"}}}
    pair = {"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"type": "string"}]}
    for schema, right, wrong in [
        (tree, '{"next": {}}', '{"next": 1}'),
        (pair, '["a", 1]', "[1]"),
        ({"type": "object"}, '{"a": 1}', '{"a": NaN}'),
    ]:
        check_schema(schema)
        assert mismatch(right, schema) is None and mismatch(wrong, schema)


@pytest.mark.parametrize(
    ("schema", "reply", "cause"),
    [
        ({"type": "number"}, ("12", False), "cut off"),
        ({"pattern": "^(a+)+$"}, (f'"{"a" * 60}b"', True), "too long"),
    ],
)
async def test_a_cut_number_and_an_endless_check_are_failures(monkeypatch, schema, reply, cause):
    monkeypatch.setattr(formats, "_SECONDS", 0)

    async def write(_):
        return reply

    with pytest.raises(WrongFormat, match=cause):
        await formats.in_format(schema, "a model", write)
