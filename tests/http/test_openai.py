"""`/v1`, through the official client."""

import asyncio
import base64
import io

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bot.http.openai import writers
from bot.http.openai.drafts import HELD_CHARS, DraftBuffer
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.helpers import EVERYDAY, PROOF, PROXMOX, found_in_history

both_ways = pytest.mark.parametrize("stream", [False, True])
LONG = (
    "The capital of France is Paris, which lies on the Seine in the north of the country. "
    "It has been the seat of government for most of ten centuries, and two million live there."
)
ITALY, SPAIN = "And of Italy?", "And of Spain?"


async def test_the_models_are_auto_and_the_roles(api):
    listed = [model.id async for model in api.openai.models.list()]
    assert listed == ["auto", "FAST", "INFRA", "SMART"]
    assert (await api.get("/v1/models/smart"))["id"] == "SMART"
    with pytest.raises(openai.NotFoundError, match="auto, FAST, INFRA, SMART"):
        await api.complete(EVERYDAY, model="gpt-4o")


async def test_auto_routes_and_recalls_and_a_role_pins(api, models):
    await api.post("/memory", {"fact": "В Proxmox стоит GTX 1080"})
    models.script("Проверьте группы IOMMU.", "It is.", "It is.")

    done = await api.complete(PROXMOX)
    await api.complete(PROOF, model="fast")
    await api.complete(PROOF, "It is.", PROOF + " Again.")

    assert models.models_asked == ["qwen3:8b", "gemma3:4b", "qwen3.5:9b"]
    assert "стоит GTX 1080" in models.prompt(0)
    [choice] = done.choices
    assert (choice.message.content, choice.finish_reason) == ("Проверьте группы IOMMU.", "stop")
    assert done.usage.total_tokens == done.strelka["prompt_tokens"] + done.usage.completion_tokens


async def test_text_streams_before_the_answer_ends(api, models):
    models.script(answer := Answer(LONG, end="hang"))
    stream = await api.complete(EVERYDAY, stream=True, stream_options={"include_usage": True})

    chunks = [await anext(stream), await anext(stream)]
    answer.release.set()
    *chunks, last, usage = chunks + [chunk async for chunk in stream]

    assert chunks[0].choices[0].delta.role == "assistant"
    assert "".join(chunk.choices[0].delta.content for chunk in chunks) == LONG
    assert (last.choices[0].finish_reason, last.strelka["role"]) == ("stop", "FAST")
    assert usage.choices == [] and usage.usage.completion_tokens > 0


@both_ways
async def test_a_weak_start_never_reaches_the_client(api, models, stream):
    models.script("I don't know.", "Paris.")
    assert await api.said(EVERYDAY, stream=stream) == "Paris."


async def test_a_draft_that_was_shown_is_closed_and_left_out_of_the_next_prompt(api, models):
    models.script(Answer(LONG + " It is the" * 99, end="hang"), "Paris.", "Rome.")

    shown = await api.said(EVERYDAY, stream=True)
    await api.said(EVERYDAY, shown, ITALY)

    draft, _, rest = shown.partition("\n\n---\n\n")
    assert draft.startswith(LONG) and "SMART" in rest and rest.endswith("\n\nParis.")
    assert "Seine" not in models.prompt() and await api.sessions() == 1


@both_ways
async def test_half_an_answer_is_an_error(api, models, stream):
    models.script(Answer(LONG, end="drop"))
    with pytest.raises(openai.APIError, match="gemma3:4b"):
        await api.said(EVERYDAY, stream=stream)


@both_ways
async def test_a_failure_before_any_text_has_its_status(api, models, stream):
    models.models.clear()
    with pytest.raises(openai.InternalServerError) as raised:
        await api.said(EVERYDAY, stream=stream)
    assert (raised.value.status_code, raised.value.code) == (503, "model_missing")


async def test_a_silent_stream_is_kept_alive_and_closing_it_stops_the_model(
    api, models, monkeypatch
):
    monkeypatch.setattr(writers, "_KEEP_ALIVE_SECONDS", 0)
    models.script(Answer(end="hang"))
    stream = await api.complete(EVERYDAY, stream=True)
    await until(lambda: models.requests)
    await stream.close()
    await until(lambda: models.disconnects)


async def test_a_conversation_keeps_its_session_and_the_start_of_its_prompt(api, models):
    models.script("Paris.", "Rome.", "Madrid.")
    said = []
    for question in (EVERYDAY, ITALY, SPAIN):
        said += [question, await api.said(*said, question, stream=True)]

    assert await api.sessions() == 1
    before, after = (request["messages"] for request in models.requests[1:])
    assert after[: len(before)] == before


async def test_a_history_from_elsewhere_is_taken_over_within_the_ceiling(api, models):
    models.script("Madrid.")
    past = [text for n in range(300) for text in (f"Question {n}?", f"Answer {n}. {LONG}")]
    done = await api.complete(*past, SPAIN)
    assert "Answer 299." in models.prompt() and "Answer 100." not in models.prompt()
    assert done.usage.prompt_tokens < 4100


async def test_an_edit_branches_and_a_regeneration_replaces(api, models):
    models.script("Paris.", "Rome.", "Madrid.", "It is Madrid.", "You are welcome.")
    await api.said(EVERYDAY)
    await api.said(EVERYDAY, "Paris.", ITALY)

    await api.said(EVERYDAY, "Paris.", SPAIN)
    assert "Paris." in models.prompt() and "Rome." not in models.prompt()
    await api.said(EVERYDAY, "Paris.", SPAIN)
    assert "Madrid." not in models.prompt()
    await api.said(EVERYDAY, "Paris.", SPAIN, "Madrid.", "Thanks")
    assert "Madrid." in models.prompt() and "It is Madrid." not in models.prompt()

    assert (await found_in_history(api.app, "capital of France")).count(EVERYDAY) == 1


async def test_requests_with_the_same_past_do_not_see_each_other(api, models):
    models.otherwise = lambda _: "Paris."
    await api.said(EVERYDAY)
    await asyncio.gather(*(api.said(EVERYDAY, "Paris.", each) for each in (ITALY, SPAIN)))
    assert [(ITALY in models.prompt(n)) + (SPAIN in models.prompt(n)) for n in (1, 2)] == [1, 1]


async def test_what_was_forgotten_does_not_return_with_a_clients_copy(api, models):
    models.script("A fine name.", "Rome.")
    await api.said(cat := "My cat is called Bartholomew")
    await api.post("/memory", {"fact": cat})
    await api.send("DELETE", "/memory/1")

    await api.said(cat, "A fine name.", "The capital of Italy?")

    assert "Bartholomew" not in models.prompt()


async def test_a_system_prompt_that_does_not_fit_is_cut_with_a_word(api, models):
    models.script("Paris.")
    assert "system prompt was too long" in await api.said(EVERYDAY, system="Be brief. " * 3000)


async def test_the_system_prompt_and_sampling_reach_the_model(api, models):
    models.script(Answer("Arr, Paris", end="length"))
    options = {"temperature": 0, "seed": 7, "max_tokens": 3, "stop": "END"}

    done = await api.complete(EVERYDAY, system="Talk like a pirate.", **options)

    [request] = models.requests
    assert "Talk like a pirate." in request["messages"][0]["content"]
    wanted = {"temperature": 0, "seed": 7, "num_predict": 3, "stop": ["END"]}
    assert request["options"].items() >= wanted.items()
    [choice] = done.choices
    assert (choice.message.content, choice.finish_reason) == ("Arr, Paris", "length")


async def test_commands_work_but_not_on_a_text_that_a_program_passes(api, models):
    models.script("Запомни, что кота зовут Том")
    await api.said("Remember that the cat is Tom", system="Translate into Russian.")
    assert await api.get("/memory") == {"facts": []}
    assert "#1" in await api.said("Remember that the cat is Tom", stream=True)
    assert "#2" in await api.said("/remember The dog is Rex", system="Be brief.")


async def test_commands_stay_out_of_the_history_and_keep_their_effect(api, models):
    models.otherwise = lambda _: "Paris."
    await api.talk("Remember that my lock is 9034", "/memory", "/forget 1", EVERYDAY)
    assert "9034" not in models.prompt()
    await api.talk("My word is banana", "/new", EVERYDAY)
    assert "banana" not in models.prompt() and "/new" not in models.prompt()
    await api.talk("/model smart", EVERYDAY, "/model auto", "vfio-pci fails in Proxmox")
    assert models.models_asked[-2:] == ["qwen3.5:9b", "qwen3:8b"]


async def test_a_pin_outlasts_the_message_that_set_it(api, models):
    models.otherwise = lambda _: "I see."
    said = await api.talk("/model smart", *(f"This is note {n}" for n in range(4)), keeping=2)
    assert models.models_asked == ["qwen3.5:9b"] * 4

    said += [ITALY, await api.said(*said[-4:], ITALY, model="fast")]
    assert (await api.complete(*said[-4:], SPAIN)).strelka["role"] == "SMART"
    assert models.models_asked[-2] == "gemma3:4b"


async def test_a_command_after_a_question_that_failed_is_a_command(api, models):
    models.script("No.", "Paris.")
    for command, answer in [("/var", "No."), ("/retry", "Paris."), ("/help", "/remember")]:
        messages = [{"role": "user", "content": text} for text in (EVERYDAY, command)]
        done = await api.post("/v1/chat/completions", {"messages": messages})
        assert answer in done["choices"][0]["message"]["content"]
    assert "/retry" not in models.prompt()


async def test_a_client_that_drops_its_oldest_messages_keeps_its_session(api, models):
    models.otherwise = lambda _: "I see."
    await api.talk(*(f"This is note {n}" for n in range(6)), keeping=2)
    assert await api.sessions() == 1 and "note 0" in models.prompt()

    for other in (["Another chat", "I see."], ["This is note 4", "No. I see."], []):
        await api.said(*other, "This is note 5", "I see.", "Go on")
    assert await api.sessions() == 4


async def test_a_rebuilt_history_has_what_was_said_around_its_commands(api, models):
    models.otherwise = lambda _: "I see."
    await api.said(
        EVERYDAY, "Lyon.", "/retry", "Paris.", "/fact 1 pin", "No.", ITALY, "Rome.", "Hm"
    )
    assert "Lyon" not in models.prompt() and "Paris" in models.prompt()
    assert "Rome" in models.prompt()

    said = ["My word is banana", "I see.", "/model smart"]
    turn = (await api.complete(*said, await api.said(*said), EVERYDAY)).strelka
    assert (turn["role"], turn["history_messages"]) == ("SMART", 2)


async def test_pasted_code_keeps_its_indentation(api, models):
    models.script("It does nothing.", "It does nothing.")
    code = "    def f():\n        pass"
    await api.said(f"\n{code}\n")
    await api.chat(f"\n{code}\n")
    assert code in models.prompt(0) and code in models.prompt(1)


def with_image(url):
    return [
        {"type": "text", "text": "What is it?"},
        {"type": "image_url", "image_url": {"url": url}},
    ]


async def test_an_image_goes_to_a_model_that_sees_and_no_url_is_fetched(api, models):
    models.seers = {"gemma3:4b"}
    models.script("A black square.")
    Image.new("RGB", (9, 9)).save(png := io.BytesIO(), "PNG")
    url = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"

    assert await api.said(with_image(url)) == "A black square."

    assert len(models.requests[0]["messages"][-1]["images"]) == 1
    for bad, cause in [(f"{models.url}/a.png", "fetches no URL"), (url[:40], "cannot be read")]:
        with pytest.raises(openai.BadRequestError, match=cause):
            await api.said(with_image(bad))


async def test_a_branch_still_sees_the_image_that_it_asks_about(api, models):
    models.seers, models.otherwise = {"gemma3:4b"}, lambda _: "A square."
    Image.new("RGB", (9, 9)).save(png := io.BytesIO(), "PNG")
    url = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    said = await api.talk(with_image(url), "How big is it?")

    await api.said(*said[:2], "What colour is it?")

    assert len(models.requests[-1]["messages"][-1]["images"]) == 1


async def test_what_cannot_be_honoured_is_refused(api):
    for texts, options, cause in [
        ([], {}, "messages"),
        ([EVERYDAY, "Paris.", ""], {}, "must end with one from the user"),
        (["", "Paris."], {}, "must end with one from the user"),
        ([" "], {}, "not empty"),
        ([EVERYDAY], {"n": 2}, "n: "),
        ([EVERYDAY], {"tool_choice": "required"}, "only its own tools"),
        ([[{"type": "input_audio"}]], {}, "messages.0.content.0.type"),
    ]:
        with pytest.raises(openai.BadRequestError, match=cause):
            await api.complete(*texts, **options)


@given(st.lists(st.lists(st.text("ab", min_size=1).map(lambda a: a * 20)), min_size=1), st.text())
def test_a_stream_only_grows_and_ends_with_the_whole_answer(drafts, note):
    buffer, sent = DraftBuffer(), []
    for draft in drafts:
        sent += buffer.withdraw()
        sent += [piece for text in draft for piece in buffer.add(text, now=0)]
    sent += buffer.finish(answer := "".join(drafts[-1]) + note)

    shown = [text for text in map("".join, drafts[:-1]) if len(text) >= HELD_CHARS]
    assert "".join(sent) == buffer.sent == "\n\n---\n\n".join([*shown, answer])
