import pytest

from tests.telegram.bot import ADMIN_ID, FRIEND_ID, GROUP_ID, OWNER_ID, running_bot


@pytest.fixture(autouse=True)
def people(configure):
    configure(admin_ids=f"{OWNER_ID},{ADMIN_ID}", allowed_ids=f"{FRIEND_ID},{GROUP_ID}")


@pytest.fixture
async def bot(telegram, models):
    async with running_bot(telegram) as app:
        yield app
