"""`/context`: what the model will see before the next message, part by part."""

from collections.abc import Iterator

from bot.commands.call import Call, Reply, clipped, fact_line
from bot.locales import Texts
from router_core.prompt.layout import Prompt
from router_core.prompt.profile import profile_block
from router_core.prompt.sections import memory_block, summary_block

_TURNS_SHOWN = 12


async def context(call: Call) -> Reply:
    say, view = call.say, await call.use_cases.conversations.next_prompt(call)
    prompt, paste = view.prompt, view.prompt.recent.paste_tokens
    title = say(
        "context.title", model=view.model, tokens=prompt.tokens - paste, ceiling=view.ceiling
    )
    parts = [title, *_head(prompt, say)]
    if view.profile_left_out:
        parts.append(say("context.profile_left_out", count=view.profile_left_out))
    if view.anchors_left_out:
        parts.append(say("context.anchors_left_out", count=view.anchors_left_out))
    if view.blocks_to_summarise:
        parts.append(say("context.to_summarise", count=view.blocks_to_summarise))
    parts.append("\n".join(_turns(prompt, say)))
    if paste:
        parts.append(say("context.paste", tokens=paste))
    parts.append(say("context.warm", count=view.other_facts))
    return Reply("\n\n".join(parts))


def _head(prompt: Prompt, say: Texts) -> Iterator[str]:
    head, count = prompt.system, prompt.scale.count
    yield say("context.persona", tokens=count(head.persona)) + f"\n{head.persona}"
    tokens = count(memory_block(head.anchors, head.zone)) if head.anchors else 0
    yield "\n".join([say("context.anchors", tokens=tokens), *map(fact_line, head.anchors)])
    if head.profile:
        tokens = count(profile_block(head.profile, head.zone))
        title = say("context.profile", count=len(head.profile), tokens=tokens)
        yield "\n".join([title, *map(fact_line, head.profile)])
    for summary in head.summaries:
        key = "context.meta" if summary.is_meta else "context.coordinate"
        yield say(key, tokens=count(summary_block([summary]))) + f"\n{summary.text}"


def _turns(prompt: Prompt, say: Texts) -> Iterator[str]:
    turns, messages = prompt.recent.exchanges, prompt.recent.messages
    count = prompt.scale.count_messages
    yield say("context.turns", count=len(turns), tokens=count(messages))
    for at, turn in list(enumerate(turns))[-_TURNS_SHOWN:]:
        question = clipped(" ".join(turn.question.split()), 60)
        yield f"• {question} ({count(messages[2 * at : 2 * at + 2])})"
    if hot := [fact for turn in turns for fact in turn.quoted.facts]:
        yield say("context.hot", tokens=prompt.scale.count(memory_block(hot, prompt.system.zone)))
        yield from map(fact_line, hot)
    if passages := sum(len(turn.quoted.passages) for turn in turns):
        yield say("context.passages", count=passages)
