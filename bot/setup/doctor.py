"""Checks the database, Ollama, the models and their caches, search, speech, OCR and the token."""

import shutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.app import open_app
from bot.locales import Texts
from bot.reports.health import Finding, Level, model_findings
from bot.reports.tools import server_lines
from bot.setup.cache_check import cache_findings
from bot.setup.ollama import existing_ollama
from bot.setup.proxmox_check import proxmox_findings
from bot.setup.token import TokenCheck
from router_core.documents.formats.ocr.tesseract import find_tesseract
from router_core.errors import Rejected, StoreError, StrelkaError
from router_core.settings import Settings
from router_core.speech.model import whisper_files
from router_core.speech.transcriber import has_extra
from router_core.store.opening import LostDatabase
from router_core.tools.child import child_environment
from router_core.tools.mcp import McpServers
from router_core.web.engines import KEYLESS_ENGINES, can_search, results_for

_MCP_SECONDS = 30
_say = Texts()


async def examine(settings: Settings, check_token: TokenCheck) -> AsyncIterator[Finding]:
    problems = set[str]()  # a bad setting stops more than one check
    quick = (
        _database,
        _ollama,
        _tools,
        _search,
        proxmox_findings,
        _voice,
        _ocr,
        partial(_telegram, check_token),
    )
    for check in (*quick, cache_findings):
        try:
            for finding in await check(settings):
                yield finding
        except StrelkaError as error:
            if str(error) not in problems:
                yield Finding(Level.BAD, str(error))
            problems.add(str(error))


async def _database(settings: Settings) -> list[Finding]:
    path = settings.database_path
    async with open_app(settings) as app:
        if damage := await app.store.db.damage():
            return [Finding(Level.BAD, _say("health.database_damaged", path=path, detail=damage))]
        findings = [Finding(Level.GOOD, _say("health.database", path=path))]
        if settings.telegram_bot_token and await app.owner_id() is None:
            findings.append(Finding(Level.WARNING, _say("health.no_owner")))
        return findings


async def _ollama(settings: Settings) -> list[Finding]:
    async with existing_ollama(settings) as pointed, AsyncExitStack() as stack:
        try:
            app = await stack.enter_async_context(open_app(pointed))
        except (LostDatabase, StoreError):  # the first check has said so
            scratch = {"data_dir": Path(stack.enter_context(TemporaryDirectory()))}
            app = await stack.enter_async_context(open_app(pointed.model_copy(update=scratch)))
        return await model_findings(app.use_cases, _say)


async def _tools(settings: Settings) -> list[Finding]:
    if not settings.tools.enable:
        return []
    findings = [
        Finding(Level.WARNING, _say("tools.no_program", name=name, program=table.run[0]))
        for name, table in settings.tools.commands.items()
        if not shutil.which(table.run[0], path=child_environment(table.env)["PATH"])
    ]
    async with aclosing(McpServers(settings.tools)) as servers:
        servers.start()
        await servers.started(_MCP_SECONDS)
        for is_well, line in server_lines(servers.states(), _say):
            findings.append(Finding(Level.GOOD if is_well else Level.WARNING, line))
    return findings


async def _search(settings: Settings) -> list[Finding]:
    """Only the owner's own server is tried, since nobody has given leave to ask another."""
    if settings.web == "off":
        return [Finding(Level.GOOD, _say("web.off"))]
    if not settings.search_url:
        key = "web.search_keyless" if can_search(settings) else "web.search_absent"
        return [Finding(Level.GOOD, _say(key, engines=", ".join(KEYLESS_ENGINES)))]
    try:
        await results_for("weather", settings)
    except Rejected as rejected:
        return [Finding(Level.BAD, _say(rejected.reason, **rejected.values))]
    return [Finding(Level.GOOD, _say("web.search_works"))]


async def _voice(settings: Settings) -> list[Finding]:
    files, model = whisper_files(settings), settings.whisper_model
    if not has_extra():
        return [Finding(Level.GOOD, _say("health.voice_off"))]
    if files.are_present:
        return [Finding(Level.GOOD, _say("health.voice", model=model))]
    key = "health.voice_missing" if files.repository else "health.voice_unknown"
    return [Finding(Level.WARNING, _say(key, model=model))]


async def _ocr(_settings: Settings) -> list[Finding]:
    program = find_tesseract()
    return [Finding(Level.GOOD, _say("docs.ocr_on" if program else "docs.ocr_off", path=program))]


async def _telegram(check_token: TokenCheck, settings: Settings) -> list[Finding]:
    if settings.telegram_bot_token is None:
        return [Finding(Level.WARNING, _say("health.no_token"))]
    name = await check_token(settings.telegram_bot_token.get_secret_value(), settings)
    return [Finding(Level.GOOD, _say("health.token", name=name))]
