from router_core.types import OWNER
from tests.helpers import DEPO_FACT, PROXMOX
from tests.telegram.bot import OWNER_ID, running_bot


async def test_a_proxmox_question_and_its_follow_up_go_to_infra(bot, telegram, models):
    models.script("Проверьте IOMMU.", "Выполните lspci -nnk.")

    assert await telegram.ask(OWNER_ID, PROXMOX) == "Проверьте IOMMU."
    assert await telegram.ask(OWNER_ID, "А как проверить?") == "Выполните lspci -nnk."

    assert models.models_asked == ["qwen3:8b", "qwen3:8b"]
    assert "I chose INFRA: the message continues the topic" in await telegram.ask(OWNER_ID, "/why")


async def test_a_fact_outlives_sessions_and_a_restart_until_it_is_forgotten(telegram, models):
    models.script("GTX 1080.", "GTX 1080.", "Вы мне этого не говорили.")
    async with running_bot(telegram):
        assert "#1" in await telegram.ask(OWNER_ID, f"/remember {DEPO_FACT}")
        await telegram.ask(OWNER_ID, "/new")
        await telegram.ask(OWNER_ID, "Какая видеокарта установлена на сервере depo?")
        assert DEPO_FACT in models.prompt()

    async with running_bot(telegram) as app:
        await telegram.ask(OWNER_ID, "/new")
        await telegram.ask(OWNER_ID, "Что за GPU стоит на depo?")
        assert DEPO_FACT in models.prompt()
        why = await telegram.ask(OWNER_ID, "/why")
        assert "Earlier messages among them: 0" in why and f"#1 {DEPO_FACT}" in why
        [fact] = await app.store.facts.newest(scopes=[OWNER])
        assert fact.use_count == 2

        assert (await telegram.ask(OWNER_ID, "/forget #1")).startswith("Fact #1 is forgotten.")
        assert "1080" not in await telegram.ask(OWNER_ID, "/why")
        await telegram.ask(OWNER_ID, "Что за GPU стоит на depo?")
        assert "1080" not in models.prompt()
        assert await app.store.facts.newest(scopes=[OWNER]) == []
