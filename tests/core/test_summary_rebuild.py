"""A summary may retell a fact in any words, so it is written again from what remains."""

import re

import pytest

from router_core.types import GLOBAL, OWNER, Change, ChatContext, NewFact, chat_scope
from tests.helpers import GUEST, HOME, stored_bytes, turn_of

SECRET, PARAPHRASE = "I was diagnosed with diabetes", "Their blood sugar is high."
TREES = ["oak", "ash", "fir", "elm", "yew"]


def summarise(request):
    """A model that keeps every tree, and retells the secret in words of its own."""
    text = "\n".join(message["content"] for message in request["messages"])
    if "Summarise everything" not in text:
        return "Fine."
    trees = ", ".join(dict.fromkeys(re.findall("|".join(TREES), text)))
    return f"They talked of {trees}. " + (PARAPHRASE if re.search("diabetes|sugar", text) else "")


async def talk(app, blocks, place=HOME):
    for block in blocks:
        for text in block:
            await turn_of(app, text, place)
        windows, session = app.store.windows, await app.store.sessions.find(place)
        await windows.drop(await windows.exchanges(session))
        await app.background_work.finish()


async def prompt_after_upkeep(app, models, place=HOME):
    await app.background_work.finish()
    await turn_of(app, "Hello", place)
    return models.prompt()


@pytest.mark.parametrize("count", [1, 5])
async def test_a_paraphrase_goes_and_the_rest_is_summarised_again(app, models, count):
    models.otherwise, trees = summarise, TREES[:count]
    await talk(app, [[SECRET, "Describe an oak tree"], *([f"Describe {t}"] for t in trees[1:])])
    assert PARAPHRASE in await prompt_after_upkeep(app, models)

    await app.forgetting.forget((await app.memory.remember(NewFact(SECRET, OWNER)))[0])

    assert b"blood sugar" not in stored_bytes(app)
    prompt = await prompt_after_upkeep(app, models)
    assert "sugar" not in prompt and all(tree in prompt for tree in trees)


async def test_the_summary_of_another_block_is_left_as_it_is(app, models):
    models.otherwise = summarise
    await talk(app, [["Describe an oak tree"], [SECRET]])
    session = await app.store.sessions.find(HOME)
    first, _ = await app.store.windows.summaries(session)

    await app.forgetting.forget((await app.memory.remember(NewFact(SECRET, OWNER)))[0])
    assert await app.store.windows.summaries(session) == [first]


async def test_a_changed_fact_leaves_the_summaries_too(app, models):
    models.otherwise = summarise
    await talk(app, [[SECRET, "Describe an oak tree"]])
    fact, _ = await app.memory.remember(NewFact(SECRET, OWNER))
    await app.fact_editor.rewrite(fact, NewFact("I was diagnosed with asthma", OWNER), Change.EDIT)

    prompt = await prompt_after_upkeep(app, models)
    assert "sugar" not in prompt and "oak" in prompt


async def test_a_group_keeps_the_gist_of_the_others_when_a_member_erases_their_data(app, models):
    models.otherwise, scope = summarise, chat_scope(-5)
    mine, theirs = (
        ChatContext("telegram", "-5", who, scope, (scope, GLOBAL)) for who in (GUEST.person, OWNER)
    )
    await turn_of(app, SECRET, mine)
    await talk(app, [["Describe an oak tree"]], theirs)

    await app.store.user_data.erase(scopes=[GUEST.scope])

    prompt = await prompt_after_upkeep(app, models, theirs)
    assert "sugar" not in prompt and "oak" in prompt
