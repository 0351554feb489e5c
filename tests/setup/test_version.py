import pytest

from bot.locales import Texts
from bot.reports.health import model_findings


async def report(app, language="en"):
    return "\n".join(map(str, await model_findings(app.use_cases, Texts(language))))


@pytest.mark.parametrize(
    ("version", "warning"),
    [
        ("0.9.6", "runs qwen3.5:9b badly"),
        ("0.24.0", "runs qwen3.5:9b badly"),
        ("0.30.0-rc1", "qwen3.5:9b ignores the JSON format"),
        ("0.31.2", None),
    ],
)
async def test_the_doctor_says_what_the_version_means(app, models, nvidia, version, warning):
    models.version = version
    said = await report(app)

    assert f"✓ Ollama's version: {version.partition('-')[0]}." in said
    assert warning in said if warning else "!" not in said
    assert ("Обновите Ollama до 0.31.2" in await report(app, "ru")) == bool(warning)


@pytest.mark.parametrize("version", ["0.0.0", "nightly", None])
async def test_an_unknown_version_raises_no_alarm(app, models, nvidia, version):
    models.version = version
    said = await report(app)
    assert "version" not in said and "!" not in said and "SMART: qwen3.5:9b" in said


async def test_an_old_driver_is_named_where_it_matters(app, models, nvidia):
    nvidia("535.261.03")
    for models.version in ("0.40.18", "0.24.0"):
        assert "driver 570 or newer for NVIDIA GeForce GTX 1080" in await report(app)

    await app.pool.assign("SMART", "qwen3:8b")
    assert "!" not in await report(app)
