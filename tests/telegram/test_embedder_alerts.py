import pytest

from bot.app import open_app
from bot.jobs.monitoring import find_incidents
from router_core.settings import load_settings
from tests.doubles.server import until
from tests.telegram.bot import ADMIN_ID, FRIEND_ID, OWNER_ID, running_bot

pytestmark = pytest.mark.usefixtures("embedder")


def vector(_):
    return [1.0, 0.0]


def no_vector(_):
    return []


@pytest.fixture
def embedder(models, configure):
    configure(model_embed="embed", alert_after_seconds=0.1)
    models.models["embed"], models.embed = 1, vector


async def test_admins_hear_of_a_missing_embedder_and_of_its_return(telegram, models):
    del models.models["embed"]
    async with running_bot(telegram):
        await until(lambda: telegram.texts(ADMIN_ID))
        models.models["embed"] = 1
        await until(lambda: telegram.texts(OWNER_ID)[1:])
    broken, mended = telegram.texts(OWNER_ID)
    assert "/models pull embed" in broken and "no longer missing" in mended
    assert telegram.texts(FRIEND_ID) == []


async def test_they_hear_of_one_that_fails_and_recovers_while_nobody_writes(telegram, models):
    models.embed = no_vector
    async with running_bot(telegram) as app:
        await until(lambda: telegram.texts(OWNER_ID))
        models.embed = vector
        await until(lambda: telegram.texts(OWNER_ID)[1:])
        assert await app.embedder.query("at once") is not None
    broken, mended = telegram.texts(OWNER_ID)
    assert "embed keeps failing" in broken and "no longer fails" in mended


async def test_one_that_fails_only_on_real_texts_is_an_incident_too(models, monkeypatch):
    monkeypatch.setattr("router_core.inference.embedder._RETRY_SECONDS", 0)
    models.embed = lambda text: no_vector(text) if "long" in text else vector(text)
    async with open_app(load_settings()) as app:
        found = []
        for text in ("long", "long", "long", "short"):
            await app.embedder.documents([text])
            await app.embedder.probe()
            found.append([each.kind for each in (await find_incidents(app, 10)).values()])
    assert found == [[], [], ["embedder_failing"], []]


async def test_a_server_that_is_down_is_one_incident(models):
    async with open_app(load_settings()) as app:
        await models.stop()
        await app.embedder.probe()
        assert [each.kind for each in (await find_incidents(app, 10)).values()] == ["server"]
        await models.start()
        assert await find_incidents(app, 10) == {}


async def test_an_embedder_that_is_turned_off_is_no_incident(configure):
    configure(model_embed="")
    async with open_app(load_settings()) as app:
        await app.embedder.probe()
        assert await find_incidents(app, 10) == {}
