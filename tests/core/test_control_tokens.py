import pytest

from router_core.events import Delta
from router_core.inference.answer_filter import AnswerFilter
from router_core.types import Ending
from tests.doubles.ollama import Answer, calling
from tests.doubles.server import until
from tests.helpers import EVERYDAY, events_of, turn_of

CALL = '{"name": "search", "arguments": {"q": "capital"}}'
BAD_XML = "XML syntax error on line 3: element <parameter> closed by </function>"


def filtered(text, size):
    answer = AnswerFilter()
    pieces = [answer.feed(text[start : start + size]) for start in range(0, len(text), size)]
    return "".join(pieces) + answer.flush()


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Paris.<end_of_turn>", "Paris."),
        ("Paris.</end_of_turn>\n<eos>", "Paris."),
        ("Paris.<|im_end|>", "Paris."),
        ("Paris.<|a_future_token|>", "Paris."),
        ("Paris.<｜end▁of▁sentence｜>", "Paris."),
        ("Paris.<turn|>", "Paris."),
        ("Paris.</s>", "Paris."),
        ("Paris.<|im_", "Paris."),
        ("<|im_start|>assistant\nParis.", "Paris."),
        ("<|start_header_id|>assistant<|end_header_id|>\n\nParis.", "Paris."),
        ("Paris.<end_of_turn>\n<start_of_turn>user\nAnd Spain?", "Paris."),
        ("Paris.<|eot_id|><|start_header_id|>user<|end_header_id|>And Spain?", "Paris."),
        ("Paris.<|end|>\n<|user|>And Spain?", "Paris."),
        ("Paris.<|endoftext|>Human: And Spain?", "Paris."),
        ("Париж.<|im_end|>\nПользователь: А Испании?", "Париж."),
        ("Paris.</s> [INST] And Spain? [/INST] Madrid.", "Paris."),
        ("The token <|im_end|> ends a turn.", "The token ends a turn."),
        ("It uses <tool_call> tags.\n\nThat is all.", "It uses  tags.\n\nThat is all."),
        (f"<tool_call>\n{CALL}\n</tool_call>\nParis.", "Paris."),
        (f"Paris. <tool_call>{CALL[:20]}", "Paris."),
        (f"Paris.\n[TOOL_CALLS][{CALL}]", "Paris."),
        (f"Paris.<|python_tag|>{CALL}<|eom_id|>", "Paris."),
        ("<function=search><parameter=q>a</parameter></function>Paris.", "Paris."),
        ("<|tool_call>call:search{q:1}<tool_call|>Paris.", "Paris."),
        ("<｜tool▁calls▁begin｜>a<｜tool▁call▁end｜>b<｜tool▁calls▁end｜>Paris.", "Paris."),
        ('<tool_call name="search">capital</tool_call>Paris.', "Paris."),
        ("Paris.<tool_response>7</tool_response>", "Paris."),
        (
            "<|channel|>analysis<|message|>Easy.<|end|><|start|>assistant"
            "<|channel|>final<|message|>Paris.<|return|>",
            "Paris.",
        ),
        ("```sh\nls\n```<end_of_turn>", "```sh\nls\n```"),
        ("Use `ls`.<end_of_turn>", "Use `ls`."),
        ("A lone ` tick.<end_of_turn>", "A lone ` tick."),
    ],
)
def test_control_tokens_are_removed_however_the_stream_is_cut(written, shown):
    assert {filtered(written, size).strip() for size in (1, 2, 3, 7, 1000)} == {shown}


@pytest.mark.parametrize(
    "text",
    [
        "Gemma ends with `<end_of_turn>`, and Qwen with ``<|im_end|>``.",
        f"```xml\n<tool_call>{CALL}</tool_call>\n```",
        "````md\n```\n<|im_end|>\n```\n<|im_start|>user\n````",
        "1. So:\n   ~~~\n   [TOOL_CALLS]\n   ~~~",
        "<b>bold</b> <s>old</s> <br/> List<int> <div class='a'>",
        "ssh <user>@<host_name>, <tool_name>, <function_name> by <end_of_month>",
        "Promise<ToolResult> run(List<ToolCall> calls), then Vec<FunctionCall> {x}",
        "A frame is <address> <function_code> <data>, or [ADDRESS] [FUNCTION_CODE] [DATA].",
        "<tools> is the element that lists them.",
        '<s class="old">900</s> 750',
        "[INFO] Dear [YOUR_NAME], see [1] and [TOOL_NAME]",
        "<a|b>, x <| f |> y, <|v|>, a < b, <yes|no>, a <",
    ],
)
def test_code_html_and_placeholders_stay(text):
    assert {filtered(text, size) for size in (1, 3, 1000)} == {text}


@pytest.mark.parametrize("first", ["P", "Да", "`ls", "```", "<3", "[1", "{", "a < b"])
def test_ordinary_text_is_not_held_back(first):
    assert AnswerFilter().feed(first) == first


async def test_a_made_up_turn_is_not_shown_stored_or_waited_for(app, models):
    models.script(Answer("Paris.<|im_end|>\n<|im_start|>user\nAnd Spain?", end="hang"))

    events = await events_of(app, EVERYDAY)

    assert "".join(each.text for each in events if isinstance(each, Delta)).strip() == "Paris."
    assert (events[-1].turn.answer, events[-1].turn.trace.ending) == ("Paris.", Ending.COMPLETE)
    await until(lambda: models.disconnects)


@pytest.mark.parametrize(
    "call",
    [
        Answer(f"<tool_call>{CALL}</tool_call>"),
        Answer(f"[TOOL_CALLS][{CALL}"),
        Answer(f"Let me check.\n<tool_call>{CALL}</tool_call>\n"),
        calling("search", q="capital"),
        Answer("Let me look.", end="error", error=BAD_XML),
        Answer(end="error", error="EOF"),
    ],
)
async def test_a_call_without_tools_is_asked_again(app, models, call):
    models.script(call, "Paris.")
    turn = await turn_of(app, EVERYDAY)
    assert (turn.answer, models.models_asked) == ("Paris.", ["gemma3:4b"] * 2)
    assert "no tools" in models.prompt()


async def test_an_answer_beside_a_stray_call_is_kept(app, models):
    call = f"<tool_call>{CALL}</tool_call>"
    models.script(f"{call}Paris.", f"Let me check.{call}", f"Rome.{call}")
    assert (await turn_of(app, EVERYDAY)).answer == "Paris." and len(models.requests) == 1
    assert (await turn_of(app, "And of Italy?")).answer == "Rome."


async def test_a_model_that_only_calls_is_asked_again_once(app, models):
    models.otherwise = lambda _: f"<tool_call>{CALL}</tool_call>"
    events = await events_of(app, EVERYDAY)
    assert events[-1].error.kind == "empty" and models.models_asked.count("gemma3:4b") == 2
    assert not any(isinstance(each, Delta) for each in events)


async def test_a_thought_closed_at_the_very_start_is_not_shown(app, models):
    models.script("</think>\n\nParis.")
    assert (await turn_of(app, EVERYDAY)).answer == "Paris."
