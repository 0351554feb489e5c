"""Chooses and pulls the models."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass

from bot.reports.health import DEMO_MODEL
from bot.setup.console import Console
from bot.setup.demo import import_demo
from bot.setup.plan import (
    DOWNLOAD_GB,
    SMALL_MODEL,
    Lineup,
    full_lineup,
    ideal_lineup,
    missing,
    one_for_all,
    pulled_lineup,
)
from router_core.errors import LibraryUnreachable, OllamaTooOld, SetupError, StoreError
from router_core.inference.models import ModelManager, is_in_the_cloud, short_name
from router_core.inference.pool import ServerPool
from router_core.inference.versions import Version
from router_core.settings import Settings
from router_core.settings.model import DEFAULT_MODELS
from router_core.store import open_store
from router_core.store.opening import LostDatabase
from router_core.types import BUILT_IN_ROLES, Role


def model_field(role: Role) -> str:
    return f"model_{role.lower()}"


def named_models(settings: Settings) -> Lineup:
    """Returns the roles whose model a setting names, with those models."""
    configs, given = settings.role_configs, settings.model_fields_set
    return {role: configs[role].model for role in BUILT_IN_ROLES if model_field(role) in given}


async def models_in_use(settings: Settings) -> Lineup:
    """Returns the roles' models, whether named, left to the defaults or chosen in `/models`."""
    if not settings.database_path.exists():  # Strelka has never run here, on any defaults
        return named_models(settings)
    roles = settings.role_configs
    with suppress(LostDatabase, StoreError):  # starting the bot reports these
        async with _pool(settings) as pool:
            roles = pool.roles
    return {role: roles[role].model for role in BUILT_IN_ROLES}


async def put_in_use(settings: Settings, lineup: Lineup) -> None:
    """A choice made in `/models` would otherwise outrank the one just made here."""
    if settings.database_path.exists():
        with suppress(LostDatabase, StoreError):
            async with _pool(settings) as pool:
                for role, model in lineup.items():
                    if pool.roles[role].model != settings.role_configs[role].model:
                        await pool.assign(role, model)


@asynccontextmanager
async def _pool(settings: Settings) -> AsyncIterator[ServerPool]:
    async with (
        open_store(settings.database_path) as store,
        aclosing(ServerPool(settings, store.state)) as pool,
    ):
        await pool.read_assignments()
        yield pool


@dataclass(frozen=True)
class ModelSetup:
    settings: Settings
    """The owner's settings, without what an earlier set-up saved."""
    library: ModelManager
    console: Console
    gpu_gb: float
    version: Version | None

    async def choose(self, in_use: Lineup) -> Lineup:
        """Returns a model for each role that the owner left unset, and downloads it if needed.

        A model that is in use and installed is replaced only if the person at the terminal agrees.
        """
        open_roles = [role for role in BUILT_IN_ROLES if role not in named_models(self.settings)]
        installed = await self.library.installed()
        kept = {
            role: model
            for role, model in in_use.items()
            if role in open_roles and model != DEMO_MODEL and not missing([model], installed)
        }
        if not self.console.interactive:
            open_roles = [role for role in open_roles if role not in kept]
        best = await self._best(open_roles, kept) if open_roles else {}
        changes = [
            f"{role} from {model} to {best[role]}"
            for role, model in kept.items()
            if short_name(best.get(role, model)) != short_name(model)
        ]
        if changes and self.console.confirm(f"Change {', '.join(changes)}?"):
            return best
        return {role: model for role in BUILT_IN_ROLES if (model := kept.get(role, best.get(role)))}

    async def _best(self, open_roles: Sequence[Role], kept: Lineup) -> Lineup:
        installed = await self.library.installed()
        pulled = await self._pulled()
        if pulled is None and kept.keys() >= set(open_roles):
            pulled = kept
        try:
            lineup = await self._download_better(open_roles, pulled) or pulled
        except LibraryUnreachable:
            self.console.say("Ollama's model library cannot be reached.")
            if not pulled and DEMO_MODEL not in installed:
                await import_demo(self.library, self.settings.data_dir, self.console)
            lineup = pulled
        if lineup is None and DEMO_MODEL in await self.library.installed():
            lineup = one_for_all(DEMO_MODEL)
        if lineup is None:
            raise SetupError(
                "Strelka needs a model. Run `strelka` again, or name an installed one in "
                "STRELKA_MODEL_FAST, STRELKA_MODEL_INFRA and STRELKA_MODEL_SMART."
            )
        return {role: lineup[role] for role in open_roles}

    async def offer(self, models: Sequence[str], purpose: str) -> bool:
        """Pulls the missing models. Returns False if the person at the terminal declines."""
        wanted = missing(models, await self.library.installed())
        if wanted and self.console.interactive:
            known = all(model in DOWNLOAD_GB for model in wanted)
            size = f" (about {sum(map(DOWNLOAD_GB.__getitem__, wanted)):.1f} GB)" if known else ""
            if not self.console.confirm(f"Download {', '.join(wanted)}{size}, {purpose}?"):
                return False
        for model in wanted:
            with self.console.progress(model) as advance:
                async for done, total in self.library.pull(model):
                    advance(done, total)
        return True

    async def _download_better(self, roles: Sequence[Role], pulled: Lineup | None) -> Lineup | None:
        ideal, smallest = ideal_lineup(self.gpu_gb, self.version), one_for_all(SMALL_MODEL)
        offers = [] if pulled else [(smallest, "one small multilingual model for all roles")]
        if self.console.interactive and ideal != smallest and pulled != full_lineup(self.version):
            offers.insert(0, (ideal, "the best fit for this GPU"))
        for lineup, purpose in offers:
            try:
                if await self.offer([lineup[role] for role in roles], purpose):
                    return lineup
            except OllamaTooOld as error:
                self.console.say(str(error))
                if arrived := await self._pulled():
                    return arrived
        return None

    async def _pulled(self) -> Lineup | None:
        chat_models = {
            model: size
            for model, size in (await self.library.installed()).items()
            if model != DEMO_MODEL and not is_in_the_cloud(model)
            if model in DEFAULT_MODELS.values() or await self.library.can_chat(model)
        }
        own_server = "ollama_host" in self.settings.model_fields_set
        return pulled_lineup(chat_models, self.gpu_gb, own_server, self.version)
