"""A question that is edited is found by its new words and its new meaning."""

import zlib

import numpy as np
import pytest

from bot.app import open_app
from router_core.retrieval.calibration import _PROBES
from router_core.settings import load_settings
from router_core.types import OWNER, Author, ImportedMessage, utc_now
from tests.helpers import found_in_history, turn_of

OLD, NEW = "How do I descale the kettle?", "Where should the tulips be planted?"
MEANINGS = [*_PROBES, (OLD, "limescale removal"), (NEW, "gardening with bulbs")]


def embed(text):
    meaning = next((group[0] for group in MEANINGS if text in group), text)
    return np.random.default_rng(zlib.crc32(meaning.encode())).normal(size=256).tolist()


async def embed_all(app):
    while await app.history.embed_missing():
        pass


@pytest.mark.parametrize("others", [0, 400])
async def test_a_search_finds_the_new_wording_and_not_the_old(models, configure, others):
    models.models["embed"], models.embed = 1, embed
    models.otherwise = lambda _: "Gently."
    configure(model_embed="embed")
    filler = [ImportedMessage("c", None, Author.PERSON, "", f"n{n}", None) for n in range(others)]
    async with open_app(load_settings()) as app:
        await app.store.archive.add_imported(filler, OWNER, utc_now())
        await turn_of(app, OLD)
        await embed_all(app)
        assert await found_in_history(app, "limescale removal") == [OLD]

        await turn_of(app, NEW, again=True)
        assert await found_in_history(app, "tulips") == [NEW]
        await embed_all(app)
        assert await found_in_history(app, "gardening with bulbs") == [NEW]
        assert await found_in_history(app, "limescale removal") == []
        assert await found_in_history(app, "kettle") == []
