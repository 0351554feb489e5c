import shutil

import pytest
from aiohttp import web

from tests.doubles.site import Site, page
from tests.http.client import running_api
from tests.real.searx import PROGRAM, running_searx

pytestmark = [pytest.mark.real, pytest.mark.skipif(not shutil.which(PROGRAM), reason="no searx")]


async def test_a_search_goes_through_a_real_searx(models, configure, tmp_path):
    async with Site() as site, running_searx(tmp_path, f"{site.url}/engine") as searx:
        link = site.add("fuel", page("Цены на дизель", "<p>Дизель стоит 23,70 за литр.</p>"))
        results = [{"url": link, "title": "Цены", "content": "Дизель"}]
        site.add("engine", lambda _: web.json_response({"results": results}))
        configure(search_url=searx, web_allow=f"127.0.0.1:{site.port}")
        models.script("23,70 [1].")
        async with running_api(configure) as api:
            turn = await api.chat("/web !! :fr дизель & цена")
    assert site.requests[0].query["q"] == "fr дизель & цена"
    assert "Дизель стоит 23,70" in models.prompt() and turn["sources"][0]["url"] == link
