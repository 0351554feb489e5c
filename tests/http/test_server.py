import asyncio
import gzip
import io
import json
import socket

import pytest
from openapi_spec_validator import validate
from yarl import URL

from bot.app import open_app
from bot.http import bodies, schemas, server
from bot.http.routes import ROUTES
from router_core.settings import load_settings
from router_core.waiting import in_background
from tests.doubles import telegram as bot_api
from tests.doubles.ollama import Answer
from tests.doubles.server import until
from tests.helpers import EVERYDAY, strelka, strelka_process
from tests.http.client import TOKEN, client_of, turn_on


async def test_every_route_needs_the_token(api):
    routes = [(route.method, route.path.replace("{id}", "1")) for route in ROUTES]
    wrong = ["", "Bearer", "Bearer ", f"Bearer {TOKEN}x", f"Basic {TOKEN}", TOKEN, "Bearer ключ"]
    for method, path in [*routes, ("GET", "/openapi.json"), ("GET", "/absent")]:
        for header in wrong:
            error = await api.send(method, path, status=401, headers={"Authorization": header})
            token = "ALERT" if path in ("/alerts", "/message") else "HTTP"
            assert f"STRELKA_{token}_TOKEN" in error["message"]
    await api.get("/v1/models", headers={"Authorization": f"bearer {TOKEN}"})


async def test_the_description_is_valid_and_wrong_routes_point_to_it(api):
    validate(await api.get("/openapi.json"))
    assert "/openapi.json" in (await api.get("/absent", status=404))["message"]
    await api.get("/chat", status=405)
    assert api.headers["Allow"] == "POST"


async def test_a_bad_body_is_refused_with_its_cause(api):
    for path, data, cause in [
        ("/chat", b"", "Invalid JSON"),
        ("/chat", b'{\n"message": hi}', "line 2 column 12"),
        ("/chat", '{"message": "я"}'.encode("cp1251"), "UTF-8"),
        ("/chat", b'["hi"]', "should be an object"),
        ("/chat", b"{}", "message: Field required"),
        ("/chat", b'{"message": " \\u0000"}', "message: it is empty"),
        ("/chat", b'{"message": 5}', "message: Input should be a valid string"),
        ("/chat", b'{"message": "a", "session_id": "\\n"}', "session_id: it must be of printable"),
        ("/chat", b'{"message": "a", "session_id": "\\ud800"}', "session_id"),
        ("/chat", b'{"a": %s}' % (b"[" * 64 + b"]" * 64), "nested more than 64"),
        ("/chat", b"[" * 100_000, "nested more than 64"),
        ("/chat", b'{"a": %s}' % (b"9" * 5000), "number out of range"),
        ("/memory", b'{"fact": ""}', "fact"),
        ("/memory", b'{"fact": "%s"}' % (b"a " * 50_000), "characters"),
        ("/memory", b'{"fact": "a", "importance": NaN}', "importance"),
        ("/memory", b'{"fact": "a", "importance": 7}', "importance"),
    ]:
        assert cause in (await api.post(path, data=data, status=400))["message"]
    assert await api.get("/memory") == {"facts": []}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_body_saved_by_notepad_is_read(api, encoding):
    data = '{"fact": "Кота зовут Том"}\r\n'.encode(encoding)
    assert (await api.post("/memory", data=data))["fact"] == "Кота зовут Том"


async def test_half_an_emoji_is_dropped_and_a_whole_one_kept(api):
    data = rb'{"fact": "Tom \ud83d\ude00 is\ud83d a\ude00 cat in C:\\ud83d", "other": "\ud83d"}'
    assert (await api.post("/memory", data=data))["fact"] == "Tom 😀 is a cat in C:\\ud83d"


async def test_brackets_within_a_text_are_not_nesting(api):
    fact = '\\" ' + "[" * 100 + " cat\\"
    assert (await api.post("/memory", {"fact": fact}))["fact"] == fact


async def test_too_much_is_refused_however_it_is_packed(api):
    huge = b" " * (bodies.MAX_BODY_BYTES + 1)
    packed = {"Authorization": f"Bearer {TOKEN}", "Content-Encoding": "gzip"}
    await api.post("/chat", data=io.BytesIO(huge), status=413)
    await api.post("/chat", data=gzip.compress(huge, 1), headers=packed, status=413)
    await api.post("/chat", {"a": [0] * (bodies.MAX_VALUES + 1)}, status=413)
    error = await api.chat("a" * (schemas.MAX_MESSAGE_CHARS + 1), status=413)
    assert "strelka docs add" in error["message"]


async def test_a_fault_of_ours_is_logged_and_not_shown(api, monkeypatch, caplog):
    monkeypatch.setattr(api.app.store.facts, "newest", None)
    assert (await api.get("/memory", status=500))["code"] == "internal_error"
    assert "TypeError" in caplog.text


async def started(process):
    return await asyncio.wait_for(process.stderr.readuntil(b"The HTTP API is at"), 60)


async def test_it_runs_without_telegram_drains_and_logs_nothing_private(models, configure):
    url = turn_on(configure)
    configure(log_level="DEBUG")
    models.script(slow := Answer("Paris.", end="hang"))
    async with strelka_process("run") as process, client_of(url) as api:
        log = await started(process)
        reader, writer = await asyncio.open_connection("127.0.0.1", URL(url).port)
        writer.write(f"GET / HTTP/1.1\r\nAuthorization Bearer {TOKEN}\r\n\r\n".encode())
        assert b" 400 " in await reader.readline()
        writer.close()
        asking = asyncio.create_task(api.chat(EVERYDAY))
        await until(lambda: "France" in json.dumps(models.requests))

        process.terminate()
        await until(lambda: not is_listening(url))
        slow.release.set()

        assert (await asking)["answer"] == "Paris."
        log += (await asyncio.wait_for(process.communicate(), 30))[1]
    assert process.returncode == 0
    assert f"is at {url}." in log.decode()
    for private in (TOKEN, "France", "Traceback"):
        assert private not in log.decode()


def is_listening(url):
    """By binding: Python 3.14 logs an error for a connection that comes just as a server closes."""
    try:
        socket.create_server(("127.0.0.1", URL(url).port)).close()
    except OSError:
        return True
    return False


async def test_beside_the_bot_it_shares_the_owners_memory(models, telegram, configure, monkeypatch):
    url = turn_on(configure)
    configure(admin_ids=1)
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", bot_api.TOKEN)
    async with strelka_process("run") as process, client_of(url) as api:
        await started(process)
        await api.post("/memory", {"fact": "The NAS is called vega"})
        assert "vega" in await telegram.ask(1, "/memory")


async def test_it_does_not_start_without_a_token_or_on_a_taken_port(models, configure):
    configure(http_port=models.port)
    done = await strelka("run")
    assert done.status == 2 and "STRELKA_HTTP_TOKEN" in done.err

    configure(http_token=TOKEN)
    done = await strelka("run")
    assert done.status == 1 and "already in use" in done.err and "Traceback" not in done.err


async def test_beside_the_bot_it_waits_for_a_taken_port(models, configure, monkeypatch, caplog):
    url = turn_on(configure)
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", bot_api.TOKEN)
    monkeypatch.setattr(server, "_RETRY_SECONDS", 0.01)
    with socket.create_server(("127.0.0.1", URL(url).port)) as rival:
        async with open_app(load_settings()) as app, in_background(server.serve(app)):
            await until(lambda: "http" in app.incidents)
            rival.close()
            await until(lambda: not app.incidents)
            async with client_of(url) as api:
                assert (await api.get("/health"))["router"] == "ok"
    assert caplog.text.count("already in use") == 1
