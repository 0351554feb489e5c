"""A file that was sent in another of the person's conversations."""

from dataclasses import replace

import pytest

from tests.core.test_documents import send
from tests.helpers import GUEST, HOME, turn_of

LAST_WEEK = replace(HOME, session_id="last week")
LEASE = """# Residential lease

The landlord lets the flat to the tenant for twelve months.

# Animals

No pets may be kept without written consent, except one cat.

# Money

The deposit is 1450 euros."""
LEASE_RU = "Договор аренды квартиры.\n\nДержать животных запрещено, кроме одной кошки."
LOG = "\n".join(f"2026-05-04 09:00:0{n} ERROR nginx upstream timed out" for n in range(8))


@pytest.mark.parametrize(
    ("name", "text", "question", "expected"),
    [
        ("lease.md", LEASE, "What did the lease say about pets?", "except one cat"),
        ("lease.md", LEASE, "can I have a dog under my lease?", "except one cat"),
        ("lease.md", LEASE, "what is the deposit in lease.md?", "1450"),
        ("scan_0042.md", LEASE, "What does the lease say about pets?", "except one cat"),
        ("scan_0042.md", LEASE, "how much was my deposit?", "1450"),
        ("аренда.txt", LEASE_RU, "что в договоре аренды про животных?", "одной кошки"),
        ("скан.txt", LEASE_RU, "что было в договоре про животных?", "одной кошки"),
        ("web.log", LOG, "what was the nginx error in the log I sent?", "upstream timed out"),
    ],
)
async def test_it_is_found_for_its_owner_alone(app, models, name, text, question, expected):
    await send(app, name, text, place=LAST_WEEK)
    models.otherwise = lambda _: "I see."
    await turn_of(app, question)
    assert expected in models.prompt(0)
    await turn_of(app, question, GUEST)
    assert expected not in models.prompt()


@pytest.mark.parametrize(
    "question",
    ["Why does nginx say upstream timed out?", "How do cats purr?", "Who invented the euro?", "Hi"],
)
async def test_it_stays_out_of_other_questions(app, models, question):
    await send(app, "lease.md", LEASE, place=LAST_WEEK)
    await send(app, "web.log", LOG, place=LAST_WEEK)
    models.otherwise = lambda _: "I see."
    await turn_of(app, question)
    assert "<documents>" not in models.prompt(0)


async def test_it_stays_in_use_for_the_next_question(app, models):
    await send(app, "lease.md", LEASE, place=LAST_WEEK)
    models.script("One cat.", "1450 euros.")
    await turn_of(app, "What did the lease say about pets?")
    await turn_of(app, "and the deposit?")
    assert "1450" in models.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(("name", "is_found"), [("menu.md", True), ("new lease.md", False)])
async def test_a_file_at_hand_comes_first_only_if_it_has_that_title(app, models, name, is_found):
    await send(app, "lease.md", LEASE, place=LAST_WEEK)
    await send(app, name, "Pets are welcome.")
    models.otherwise = lambda _: "I see."
    await turn_of(app, "What is this?")
    await turn_of(app, "What did the lease say about pets?")
    assert ("except one cat" in models.prompt()) is is_found
