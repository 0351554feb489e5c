"""A clause is found by its number, though that number stands in many other passages."""

from tests.core.test_documents import retrieve, send

FILLER = "Either side may give 2 or 17 days of notice under this clause, as in table 2.1. " * 8


async def test_a_clause_is_found_by_its_number(app):
    labels = [f"{n}.{part}" for n in range(1, 31) for part in ("", "1.")]
    await send(app, "lease.txt", "\n\n".join(f"{label} Terms. {FILLER}" for label in labels))

    for question, expected in (
        ("What does clause 2 say?", {"2.", "2.1."}),
        ("Что сказано в пункте 17?", {"17.", "17.1."}),
        ("о чём п. 2.1", {"2.1."}),
    ):
        passages = await retrieve(app, question, tokens=600)
        assert expected <= {passage.text.split()[0] for passage in passages}, question
