import os
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from tests.helpers import EVERYDAY, strelka

ROOT = Path(__file__).parents[2]


async def test_the_wheel_holds_everything_that_an_answer_needs(models, tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    models.script("Paris.")

    done = await strelka("chat", stdin=EVERYDAY, env={**os.environ, "PYTHONPATH": "site"})

    assert done.out == "Paris.\n"
    assert (tmp_path / "site/router_core/migrations/0001_initial.sql").exists()
    assert [name for name in archive.namelist() if "train" in name or "corpus" in name] == []
