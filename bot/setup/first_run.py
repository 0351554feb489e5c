"""Everything between a fresh machine and a first answer. Steps that are done are skipped."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from enum import Enum, auto

from bot.locales import Texts
from bot.reports.health import DEMO_MODEL, speed_and_quality_warnings
from bot.reports.ollama_version import version_warnings
from bot.runtime.gpu import find_gpu
from bot.setup.console import Console
from bot.setup.models import ModelSetup, model_field, models_in_use, named_models, put_in_use
from bot.setup.ollama import provided_ollama
from bot.setup.plan import Lineup, missing
from bot.setup.process import is_up, pointing_at
from bot.setup.token import TokenCheck, ask_for_token
from bot.setup.voice import set_up_voice
from router_core.errors import ModelError, ServerUnreachable, SetupError
from router_core.inference.ollama import OllamaServer
from router_core.settings import Settings, load_settings, save_setup
from router_core.settings.host import is_local
from router_core.settings.model import DEFAULT_EMBEDDER
from router_core.settings.servers import MAIN_SERVER
from router_core.types import BUILT_IN_ROLES, FAST

_WEB_CHOICE = "Links and search: {mode}. STRELKA_WEB can be ask (each time), on or off."


class Depth(Enum):
    CHAT = auto()
    """Only what a first answer needs."""
    BOT = auto()
    """Also the token, Whisper, and any model that has gone missing."""
    AGAIN = auto()
    """Every choice afresh."""


@asynccontextmanager
async def set_up(
    depth: Depth, console: Console, check_token: TokenCheck
) -> AsyncIterator[Settings]:
    settings = load_settings()
    if depth is Depth.AGAIN and await _gives_up_saved_server(settings, console):
        save_setup(settings.data_dir, {"ollama_host": None})
        settings = load_settings()
    async with (
        provided_ollama(
            settings,
            console,
            choose_again=depth is Depth.AGAIN,
            may_upgrade=depth is not Depth.CHAT,
        ) as pointed,
        aclosing(OllamaServer(pointed)) as server,
    ):
        if await server.models.is_up():
            await _set_up_models(settings, server, depth, console)
            await _warn(pointing_at(load_settings(), server.url), server, console)
        elif depth is Depth.AGAIN or not (named_models(settings) or settings.telegram_bot_token):
            raise ServerUnreachable(detail=server.url)
        else:
            console.say(str(ServerUnreachable(detail=server.url)))
        if console.interactive and _needs_token(settings, depth, console):
            await ask_for_token(settings, console, check_token)
        # Only Telegram brings speech.
        if depth is Depth.AGAIN or (depth is Depth.BOT and load_settings().telegram_bot_token):
            await set_up_voice(settings, console)
        yield pointing_at(load_settings(), server.url)


async def _gives_up_saved_server(settings: Settings, console: Console) -> bool:
    is_saved = "ollama_host" in (
        settings.model_fields_set - load_settings(with_setup=False).model_fields_set
    )
    if not (is_saved and console.interactive) or await is_up(settings):
        return False
    return not console.confirm(f"The Ollama at {settings.ollama_host} is down. Keep using it?")


def _needs_token(settings: Settings, depth: Depth, console: Console) -> bool:
    if settings.telegram_bot_token is None:
        return depth is not Depth.CHAT
    is_saved_one = load_settings(with_setup=False).telegram_bot_token is None
    return (
        depth is Depth.AGAIN and is_saved_one and not console.confirm("Keep the saved bot token?")
    )


async def _set_up_models(
    settings: Settings, server: OllamaServer, depth: Depth, console: Console
) -> None:
    own, lineup = load_settings(with_setup=False), named_models(settings)
    first_time = len(lineup) < len(BUILT_IN_ROLES)
    if depth is Depth.CHAT and not first_time:
        return
    gpu = await find_gpu() if is_local(server.url) else None
    # Another machine's GPU cannot be seen from here: assume the one that Strelka is made for.
    gpu_gb = gpu.memory_gb if gpu else 0 if is_local(server.url) else 8
    setup = ModelSetup(own, server.models, console, gpu_gb, await server.models.version())
    saved = [model for role, model in lineup.items() if role not in named_models(own)]
    stale = DEMO_MODEL in saved or missing(saved, await server.models.installed())

    choosing = first_time or stale or depth is Depth.AGAIN
    if choosing and (lineup := await _choose(setup, settings, server)):
        save_setup(own.data_dir, {model_field(role): model for role, model in lineup.items()})
        await put_in_use(load_settings(), lineup)
        console.say("Models: " + ", ".join(f"{role} {model}" for role, model in lineup.items()))
        console.say(_WEB_CHOICE.format(mode=settings.web))
    if depth is not Depth.CHAT:
        offer_embedder = choosing and console.interactive and DEMO_MODEL not in lineup.values()
        await _pull_the_rest(setup, offer_embedder)
    # A default embedder that was never pulled is simply off. One that has gone raises an alert.
    is_a_choice = first_time or depth is Depth.AGAIN
    absent = missing([DEFAULT_EMBEDDER], await server.models.installed())
    if "model_embed" not in own.model_fields_set and (is_a_choice or not absent):
        save_setup(own.data_dir, {"model_embed": "" if absent else None})


async def _choose(setup: ModelSetup, settings: Settings, server: OllamaServer) -> Lineup:
    """Says first what Ollama's version means, since that may explain the choice."""
    in_use = await models_in_use(settings)
    if version := setup.version:
        setup.console.say(f"Ollama's version is {version}.")
        models = {*in_use.values()} - {*missing(in_use.values(), await server.models.installed())}
        for warning in await version_warnings(server.url, version, models, Texts()):
            setup.console.say(warning)
    return await setup.choose(in_use)


async def _pull_the_rest(setup: ModelSetup, offer_embedder: bool) -> None:
    own = setup.settings
    wanted = [role.model for role in own.role_configs.values() if role.name not in BUILT_IN_ROLES]
    wanted += named_models(own).values()
    here = {role.model for role in own.role_configs.values() if role.server == MAIN_SERVER}
    wanted = [model for model in wanted if model in here]
    if own.model_embed and "model_embed" in own.model_fields_set:
        wanted.append(own.model_embed)
    try:
        await setup.offer(wanted, "as your settings name")
        if own.model_embed and offer_embedder and own.model_embed not in wanted:
            await setup.offer([own.model_embed], "to route and to recall by meaning")
    except SetupError as error:  # the other roles still work, and this one says what it lacks
        setup.console.say(str(error))


async def _warn(settings: Settings, server: OllamaServer, console: Console) -> None:
    loaded, models = [], {role.model for role in settings.role_configs.values()}
    if is_local(server.url) and await find_gpu():
        try:
            # Only a loaded model shows whether Ollama uses the GPU.
            if all(model.name == settings.model_embed for model in await server.models.loaded()):
                await server.load(settings.role_configs[FAST])
            loaded = await server.models.loaded()
        except ModelError as error:
            console.say(str(error))
    for warning in await speed_and_quality_warnings(server.url, models, loaded, Texts()):
        console.say(str(warning))
