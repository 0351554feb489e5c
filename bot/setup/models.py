"""Chooses and pulls the models."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.reports.health import DEMO_MODEL
from bot.setup.console import Console
from bot.setup.demo import import_demo
from bot.setup.plan import (
    DOWNLOAD_GB,
    SMALL_MODEL,
    Lineup,
    ideal_lineup,
    missing,
    one_for_all,
    pulled_lineup,
)
from router_core.errors import LibraryUnreachable, SetupError
from router_core.inference.models import ModelManager, is_in_the_cloud
from router_core.settings import Settings
from router_core.settings.model import DEFAULT_MODELS
from router_core.types import BUILT_IN_ROLES, Role


def model_field(role: Role) -> str:
    return f"model_{role.lower()}"


def named_models(settings: Settings) -> Lineup:
    """Returns the roles whose model a setting names, with those models."""
    configs, given = settings.role_configs, settings.model_fields_set
    return {role: configs[role].model for role in BUILT_IN_ROLES if model_field(role) in given}


@dataclass(frozen=True)
class ModelSetup:
    settings: Settings
    """The owner's settings, without what an earlier set-up saved."""
    library: ModelManager
    console: Console
    gpu_gb: float

    async def choose(self) -> Lineup:
        """Returns a model for each role that the owner left unset, and downloads it if needed."""
        open_roles = [role for role in BUILT_IN_ROLES if role not in named_models(self.settings)]
        if not open_roles:
            return {}
        installed = await self.library.installed()
        own_server = "ollama_host" in self.settings.model_fields_set
        pulled = pulled_lineup(await self._chat_models(installed), self.gpu_gb, own_server)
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
        ideal, smallest = ideal_lineup(self.gpu_gb), one_for_all(SMALL_MODEL)
        offers = [] if pulled else [(smallest, "one small multilingual model for all roles")]
        if self.console.interactive and ideal != smallest and pulled != DEFAULT_MODELS:
            offers.insert(0, (ideal, "the best fit for this GPU"))
        for lineup, purpose in offers:
            if await self.offer([lineup[role] for role in roles], purpose):
                return lineup
        return None

    async def _chat_models(self, installed: dict[str, int]) -> dict[str, int]:
        return {
            model: size
            for model, size in installed.items()
            if model != DEMO_MODEL and not is_in_the_cloud(model)
            if model in DEFAULT_MODELS.values() or await self.library.can_chat(model)
        }
