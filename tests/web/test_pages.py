import os
from contextlib import aclosing
from functools import partial

import pytest

from router_core.errors import Rejected
from router_core.isolation.worker import Worker
from router_core.web.article import read_article
from tests.doubles.site import MENU, page

PROSE = "".join(
    f"<p>Ferry number {n} leaves the north pier, weather permitting.</p>" for n in range(30)
)
LOGIN = "<form><input name='user'><input type='password'><button>Sign in</button></form>"
SCRIPT = "<script src='/app.js'></script>"


def text_of(html, encoding="utf-8", charset=None):
    article = read_article(html.encode(encoding), charset, "example.org")
    return "\n".join(chunk.text for chunk in article.file.chunks)


def test_an_article_has_its_title_date_and_table_and_no_menu():
    table = "<table><tr><th>Route</th><th>Fare</th></tr><tr><td>Skerry</td><td>14</td></tr></table>"
    html = page("Ferries / winter", f"{PROSE}<h2>Fares</h2>{table}", "2021-03-04")
    article, text = read_article(html.encode(), None, "example.org"), text_of(html)
    assert (article.file.name, article.date) == (
        "Ferries   winter - example.org.html",
        "2021-03-04",
    )
    assert "| Skerry | 14 |" in text and "number 29" in text
    assert "Careers" not in text and "Terms" not in text


@pytest.mark.parametrize(
    ("encoding", "head", "charset"),
    [
        ("cp1251", "", "windows-1251"),
        ("koi8-r", "<meta charset='koi8-r'>", None),
        ("cp1251", "", None),
    ],
)
def test_a_russian_page_in_an_old_encoding(encoding, head, charset):
    html = page("Паром", "<p>Паром ходит по чётным дням.</p>", head=head)
    assert "Паром ходит по чётным дням." in text_of(html, encoding, charset)


@pytest.mark.parametrize(
    ("body", "wall"),
    [
        (f"<h1>Welcome back</h1><p>Sign in to go on.</p>{LOGIN}", "web.login"),
        ('<p>It began.</p><script>{"isAccessibleForFree": "False"}</script>', "web.login"),
        ("<h1>Вы не робот?</h1><form action='/checkcaptcha'></form>", "web.bot_check"),
        (
            f"{MENU}<div id='root'></div><noscript>Turn scripts on.</noscript>{SCRIPT}",
            "web.script_shell",
        ),
        (f"<div>Loading…</div>{SCRIPT}", "web.script_shell"),
        (f"<p>Please enable JavaScript.</p>{SCRIPT}", "web.script_shell"),
    ],
)
def test_a_wall_is_named(body, wall):
    with pytest.raises(Rejected, match=wall):
        text_of(f"<html><head><title>Site</title></head><body>{body}</body></html>")


def test_a_form_or_a_script_beside_real_text_is_no_wall():
    assert "number 29" in text_of(page("Ferries", f"{PROSE}{LOGIN}<div class='g-recaptcha'></div>"))
    contact = (
        "<script src='/recaptcha.js'></script><form><textarea></textarea><p class='captcha'></form>"
    )
    assert "nine" in text_of(page("Hours", f"<p>We open at nine.</p>{contact}"))
    assert "running" in text_of(page("Status", f"<p>All ferries are running.</p>{SCRIPT}"))


async def test_the_worker_stays_between_calls_and_outlives_a_crash(own_process):
    async with aclosing(Worker(os.getpid, seconds=20, megabytes=512)) as worker:
        first = await worker.call(os.getpid)
        with pytest.raises(ValueError, match="invalid literal"):
            await worker.call(partial(int, "x"))
        assert await worker.call(os.getpid) == first != os.getpid()
        with pytest.raises(ChildProcessError):
            await worker.call(partial(os._exit, 3))
        last = await worker.call(os.getpid)
    with pytest.raises(ProcessLookupError):
        os.kill(last, 0)
