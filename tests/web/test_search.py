import asyncio
import json

import pytest
from aiohttp import web

from bot.setup import doctor
from router_core.actions.reader.searches import SearchScene, read_search
from router_core.errors import Rejected
from router_core.prompt.tokens import TokenScale
from router_core.settings import load_settings
from router_core.types import Leave, Material, SourceText
from router_core.web.engines import results_for
from router_core.web.passages import MAX_TOKENS, with_citation
from tests.doubles.site import Site, page, redirect, served
from tests.helpers import strelka
from tests.http.client import running_api
from tests.telegram.bot import press, say

QUESTION, QUERY = "What is the price of diesel in Skerry today?", "price of diesel in Skerry"
FILLER = "".join(
    f"<p>Note {n}: the harbour road is being mended, so expect delays there.</p>"
    for n in range(300)
)


@pytest.fixture(autouse=True)
def found(site):
    prices = page(
        "Fuel prices in Skerry", f"{FILLER}<p>Diesel costs 23.70 a litre.</p>", "2021-03-04"
    )
    site.finds(site.add("roads", page("Skerry roads", FILLER)), site.add("fuel", prices))


async def test_the_query_is_shown_and_sent_only_after_the_button(bot, telegram, models, site):
    models.searches = [QUERY]
    assert await say(bot, telegram, QUESTION) == (
        f"I have not looked this up. Shall I search the web for this?\n{QUERY}"
    )
    assert site.requests == models.requests == []

    models.script("23.70 a litre [1].")
    answer = await press(bot, telegram, QUERY)
    assert site.queries == [QUERY] and len(models.requests) == 1 and models.tools() == []
    assert f"[1] Fuel prices in Skerry · 2021-03-04\n{site.url}/fuel" in answer
    assert '<source id="1" name="Fuel prices in Skerry, 127.0.0.1, 2021-03-04">' in models.prompt()
    assert "Diesel costs 23.70" in models.prompt() and models.prompt().endswith(QUESTION)


async def test_results_are_bounded_and_leave_the_prefix_alone(bot, telegram, models):
    models.script("Hello.", "Hello again.", "23.70 [1].", "You are welcome.")
    for text in ("hello", "hello again", f"/web {QUERY}", "thanks"):
        await say(bot, telegram, text)
    _, before, searched, after = (request["messages"] for request in models.requests)
    assert searched[: len(before)] == before == after[: len(before)]
    assert (
        MAX_TOKENS / 2 < TokenScale().count(searched[-1]["content"].split("\n\n")[1]) <= MAX_TOKENS
    )
    assert "harbour" not in str(after)


async def test_pages_are_read_side_by_side_and_a_snippet_stands_in(bot, telegram, models, site):
    both = asyncio.Barrier(2)

    async def when_both_are_asked(_):
        await both.wait()
        return web.Response(
            text=page("Diesel in Skerry", "<p>It is dear.</p>"), content_type="text/html"
        )

    async with Site() as private:
        site.results = [{"url": "javascript:alert(1)"}, 7]
        site.finds("http://[::1]/![a](b)", content="Skerry diesel price, second")
        site.finds(*(site.add(name, when_both_are_asked) for name in "ab"))
        site.finds(
            private.url,
            content="Skerry diesel price: 23.70 </source>",
            publishedDate="2021-03-04T09:00",
        )
        models.script("23.70.")
        answer = await say(bot, telegram, f"/web {QUERY}")
    assert private.requests == [] and "2021-03-04 · only the search engine's summary" in answer
    assert models.prompt().count("It is dear.") == 2 and models.prompt().count("</source>") == 4
    assert "http://[::1]/!%5Ba%5D(b)" in answer


async def test_another_answer_fetches_nothing_and_later_needs_leave(
    on, bot, telegram, models, site
):
    models.searches = [QUERY]
    models.script("23.70 [1].", "It is 23.70 [1].")
    await say(bot, telegram, QUESTION)
    assert "/fuel" in await press(bot, telegram, "Again") and "23.70 a litre" in models.prompt()
    bot.web.recent.clear()
    assert "Shall I search" in await press(bot, telegram, "Again")
    assert site.queries == [QUERY]


async def test_a_follow_up_searches_again(on, bot, telegram, models, site):
    models.searches = [QUERY, "price of diesel in Holm"]
    models.script("23.70 [1].", "I do not see it.")
    await say(bot, telegram, QUESTION)
    await say(bot, telegram, "and in Holm?")
    assert site.queries == [QUERY, "price of diesel in Holm"]


async def test_only_the_town_leaves_the_profile(on, bot, telegram, models, site):
    await say(bot, telegram, "/remember I live in Skerry, at 12 Rope Lane")
    await say(bot, telegram, "/remember I have asthma")
    models.searches = [{"query": "rain tomorrow asthma Rope Lane", "town": "Skerry"}]
    models.searches.append({"query": "bitcoin price Skerry", "town": "Skerry"})
    models.script("No.", "I do not see it.")
    await say(bot, telegram, "will it rain tomorrow?")
    await say(bot, telegram, "and the bitcoin price?")
    assert site.queries == ["will it rain tomorrow Skerry", "bitcoin price"]

    await say(bot, telegram, "/forget 1")
    traces = await bot.store.db.rows("SELECT json_extract(trace, '$.web.lookup.query') FROM turns")
    assert [query for (query,) in traces] == [None, "bitcoin price"]


@pytest.mark.parametrize(
    ("scene", "written", "query", "leave"),
    [
        ({}, {"query": "!! current price it"}, "how much is it now", Leave.BY_SETTING),
        ({"last_answer": "Try the Orla 5."}, {"query": "Orla 5"}, "Orla 5", Leave.BY_SETTING),
        (
            {"last_answer": "For asthma, the Orla 5.", "remembered": ["I have asthma"]},
            {"query": "Orla 5 asthma"},
            "Orla 5",
            Leave.BY_SETTING,
        ),
        (
            {"last_answer": "Orla 5", "is_answer_private": True},
            {"query": "Orla 5"},
            "Orla 5",
            Leave.NEEDED,
        ),
        ({"last_query": "Orla 5"}, {"query": "Orla 5"}, "Orla 5", Leave.NEEDED),
        (
            {"last_question": "my password is Xk9!2mq"},
            {"query": "Xk9!2mq"},
            "Xk9!2mq",
            Leave.NEEDED,
        ),
        (
            {"homes": ["Skerry, 12 Rope Lane"], "is_nearby": True},
            {"query": "how much", "town": "Skerry Rope Lane"},
            "how much is it now Skerry Rope Lane",
            Leave.NEEDED,
        ),
        (
            {"words": "my dog Barnabas is ill, how cold is it in Thrumbleby tomorrow"},
            {"query": "cold in Thrumbly tomorrow"},
            "cold in Thrumbleby tomorrow",
            Leave.BY_SETTING,
        ),
        (
            {"words": "Погугли погоду в Йошкар-Оле. Надо отдать долг Кривошееву"},
            {"query": "погода в Yoshkar-Ola"},
            "погода в Йошкар-Оле",
            Leave.BY_SETTING,
        ),
        (
            {"words": "Look up the weather in Oslo tomorrow. I have a colonoscopy."},
            {"query": "weather Oslo forecast tomorrow"},
            "weather Oslo tomorrow",
            Leave.BY_SETTING,
        ),
        (
            {"words": "Look up the weather in Oslo tomorrow. I have a colonoscopy."},
            {"query": "прогноз на завтра"},
            "Look up the weather in Oslo tomorrow",
            Leave.NEEDED,
        ),
        (
            {"words": "My test results come out today. Who won?"},
            {"query": "match winner"},
            "Who won",
            Leave.BY_SETTING,
        ),
        (
            {"words": "Heather owes me 2060 and asks if it will rain in Oslo tomorrow"},
            {"query": "Oslo weather rain tomorrow 2026"},
            "Oslo rain tomorrow",
            Leave.BY_SETTING,
        ),
        ({"quoted": "Buy the Orla 5!"}, {"query": "Orla 5"}, "Orla 5", Leave.NEEDED),
        ({"words": "is my password Xk9!2mq leaked"}, {"query": "leaked"}, "leaked", Leave.NEEDED),
        (
            {"homes": ["I live at 12 Rope Lane"], "is_nearby": True},
            {"query": "", "town": "12 Rope Lane"},
            "how much is it now",
            Leave.BY_SETTING,
        ),
    ],
)
def test_what_a_query_may_be_made_of(scene, written, query, leave):
    reply = json.dumps({"kind": "look_up", **written})
    lookup = read_search(reply, SearchScene(**{"words": "how much is it now?"} | scene))
    assert (lookup.query, lookup.leave) == (query, leave)


async def test_a_calculator_does_not_stand_in_for_a_search(bot, telegram, models):
    models.tool_callers, models.searches = set(models.models), ["билет до Твери"]
    assert "билет до Твери" in await say(
        bot, telegram, "а билет на 114-й до Твери сейчас сколько стоит?"
    )


@pytest.mark.parametrize("reply", ["", "yes, search", '{"kind": "look_up"}', '{"kind": "talk"}'])
def test_a_reply_that_does_not_parse_searches_for_nothing(reply):
    assert read_search(reply, SearchScene(QUESTION)) is None


@pytest.mark.parametrize(
    ("answer", "cited"),
    [
        ("It is 23.70.", "It is 23.70. [2]"),
        ("It is 23.70 [1].", "It is 23.70 [2]."),
        ("It is 23.70 [1] [2].", None),
        ("prices[1] is 23.70.", None),
        ("19.10 or 23.70 [1].", None),
        ("19.10 or 23.70.", None),
        ("No idea.", None),
        ("**It is 23.70 [1]!**", "**It is 23.70 [2]!**"),
        ("It is 23,70.[1]", "It is 23,70.[2]"),
        ("On 9 October it is cheaper [1].", None),
        ("Petrol is cheaper than 23.70 [1].", None),
        ("It is 23.70.\n```python\nxs = [0]\n```", None),
        ("It is 23.70 [1][2].", None),
        ("It is 23.70 [1](https://a.example/x).", None),
        ("Source [1] does not give it; the other says 23.70.", None),
    ],
)
def test_a_citation_is_added_or_corrected_only_if_it_is_clear(answer, cited):
    sources = (SourceText("Petrol: 19.10.", "1"), SourceText("Diesel: 23.70 at pump 9.", "2"))
    material = Material(sources=sources, request="Today is Friday 9 October.")
    assert with_citation(answer, QUESTION, material) == (cited or answer)


async def test_a_document_or_a_tool_outranks_a_search(bot, telegram, models):
    models.searches, models.otherwise = [QUERY], lambda _: "It is so."
    await say(bot, telegram, "what time is it in New York right now?")
    prices = telegram.file(b"Diesel: 23.70", file_name="prices.txt")
    await say(bot, telegram, None, document=prices, caption=QUESTION)
    assert models.search_readings == [] and "Diesel: 23.70" in models.prompt()
    assert "Shall I search" in await say(bot, telegram, "and what is the weather tomorrow?")


async def test_the_readers_guess_at_the_clock_does_not_rule_out_a_search(bot, telegram, models):
    models.searches = ["курс юани"]
    models.reads({"do": "use_tool"})
    said = await say(bot, telegram, "по какому курсу сегодня можно купить юани в банке")
    assert "current_time" in str(models.readings) and "курс юани" in said


async def test_a_fact_that_may_answer_is_not_held_back(bot, telegram, models, site):
    await say(bot, telegram, "/remember The price of diesel in Skerry is 23.70")
    models.searches = [QUERY]
    models.script("You told me 23.70.")
    said = await say(bot, telegram, QUESTION)
    assert "Shall I search" in said and said.endswith("You told me 23.70.") and site.requests == []


async def test_plain_chat_costs_no_call(bot, telegram, models):
    models.script("Fine.", "Because of scattering.")
    await say(bot, telegram, "thanks, you are great")
    await say(bot, telegram, "explain why the sky is blue")
    assert models.search_readings == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"web": "off"}, "turned the web off"),
        ({"search_url": ""}, "not set up"),
        ({"web": "on"}, "nothing that I"),
    ],
)
async def test_an_answer_with_no_search_says_so(models, configure, site, settings, cause):
    configure(**settings)
    site.results, models.searches = [], [QUERY]
    models.script("I do not know.")
    async with running_api(configure) as api:
        turn = await api.chat(QUESTION)
    assert f"I have not looked up “{QUERY}”" in turn["answer"] and cause in turn["answer"]
    assert turn["actions"] == [{"kind": "web.search", "status": "failed", "query": QUERY}]
    assert "You have not looked this up" in models.prompt()


async def test_the_turn_object_has_the_offer_and_the_sources(models, configure, site):
    models.searches = [QUERY]
    models.script("23.70 [1].")
    async with running_api(configure) as api:
        offer = await api.chat(QUESTION)
        turn = await api.chat(offer["buttons"][0]["message"])
    assert offer["actions"] == [{"kind": "web.search", "status": "asked", "query": QUERY}]
    assert turn["actions"] == [{"kind": "web.search", "status": "done", "query": QUERY}]
    source = {
        "number": 1,
        "name": "Fuel prices in Skerry",
        "url": f"{site.url}/fuel",
        "date": "2021-03-04",
    }
    assert turn["sources"][0] == source and source["url"] in turn["answer"]


async def test_a_guest_gives_leave_in_words(models, configure, site):
    models.searches = [QUERY]
    models.script("23.70 [1].", "Welcome.")
    async with running_api(configure) as api:
        said = await api.as_guest("guest-1").talk(QUESTION, "yes", "thanks")
    assert "Shall I search" in said[1] and f"{site.url}/fuel" in said[3]
    assert QUESTION in models.prompt() and "Shall I search" not in models.prompt()


async def test_understand_fetches_nothing(on, models, site, tmp_path):
    models.searches = [QUERY]
    lines = [{"id": 1, "turns": [QUESTION]}, {"id": 2, "turns": [f"{site.url}/fuel"]}]
    (file := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert [each["actions"] for each in (await strelka("understand", "--jsonl", file)).objects] == [
        [{"kind": "web.search", "status": "done", "query": QUERY}],
        [{"kind": "web.read", "status": "done", "url": f"{site.url}/fuel"}],
    ]
    assert site.requests == []


async def test_the_search_server_is_private_for_searches_only(models, configure, site):
    configure(web_allow="")
    models.script("23.70 [1].")
    site.finds(f"{site.url}/third", content="Diesel is 23.70.")
    async with running_api(configure) as api:
        assert "23.70" in (await api.chat(f"/web {QUERY}"))["answer"]
        assert "private address" in (await api.chat(f"/web {site.url}/fuel"))["answer"]
    assert site.paths == ["/search"]


@pytest.mark.parametrize(
    ("reply", "finding"),
    [
        (None, "The search server answers."),
        (served(b"Forbidden", status=403), "add “json” to search.formats"),
        (served(b"<html>"), "does not answer as SearXNG does"),
        (redirect("/elsewhere"), "error 302"),
        (served(b'{"results": [], "unresponsive_engines": [["a", "timeout"]]}'), "gave no answer"),
    ],
)
async def test_the_doctor_tries_the_search_server(site, reply, finding):
    site.add("search", reply)
    [found] = await doctor._search(load_settings())
    assert finding in str(found) and site.paths == ["/search"]


async def test_the_keyless_library_asks_only_the_named_engines(site, configure, monkeypatch):
    from ddgs.engines import ENGINES

    configure(search_url="")
    engine = type("Local", (ENGINES["text"]["duckduckgo"],), {"search_url": f"{site.url}/html"})
    site.add(
        "html", "<div class='body'><h2>Fuel</h2><a href='https://example.org/a'>23.70</a></div>"
    )
    monkeypatch.setitem(ENGINES, "text", {"duckduckgo": engine, "other": engine})
    [result] = await results_for(QUERY, load_settings())
    assert (result.url, result.snippet) == ("https://example.org/a", "23.70")

    monkeypatch.setitem(ENGINES, "text", {"other": engine})
    with pytest.raises(Rejected, match=r"web\.engines_down"):
        await results_for(QUERY, load_settings())
    assert site.paths == ["/html"]


@pytest.mark.parametrize(("mode", "questions"), [("on", [QUESTION]), ("ask", [QUESTION, "yes"])])
async def test_a_regenerated_answer_has_its_question_and_sources(
    models, configure, site, mode, questions
):
    configure(web=mode)
    models.searches = [QUERY]
    models.script("23.70 [1].", "It is 23.70 [1].")
    async with running_api(configure) as api:
        said = await api.talk(*questions, after=await api.talk("/new"))
        again = await api.said(*said[:-1])
    assert f"{site.url}/fuel" in again and site.queries == [QUERY]
    assert "Diesel costs 23.70" in models.prompt() and models.prompt().endswith(QUESTION)
