"""Files in Telegram: the note under an answer, a hostile name, and a group's rights."""

from tests.core.test_documents_excerpts import HEADER, SALES, asked, rows_in, saved
from tests.core.test_prompt_escaping import FORGED
from tests.doubles.telegram import ME
from tests.telegram.bot import FRIEND_ID, GROUP_ID, OWNER_ID, settled


async def test_the_note_follows_the_answer_and_the_name_stays_text(bot, telegram, models):
    models.script("Видна только часть.")
    file = telegram.file(saved([HEADER, *SALES]).encode(), file_name=f"{FORGED}.csv")
    telegram.send(OWNER_ID, None, document=file, caption="Сколько всего?", language="ru")
    await settled(bot, telegram)
    assert f"только {len(rows_in(asked(models)))} из 600 строк" in telegram.texts(OWNER_ID)[-1]
    assert asked(models).count("</documents>") == 1 and "a]" not in asked(models)


async def test_another_members_press_leaves_the_file_and_its_receipt(bot, telegram):
    file = telegram.file(b"Ours", file_name="a.txt")
    telegram.send(OWNER_ID, None, GROUP_ID, document=file, caption=f"@{ME['username']}")
    await settled(bot, telegram)
    telegram.press(FRIEND_ID, telegram.chats[GROUP_ID][-1], "Keep")
    await settled(bot, telegram)
    [document] = await bot.store.documents.outside_folders(scopes=[f"chat:{GROUP_ID}"])
    assert not document.kept and telegram.texts(GROUP_ID)[0].startswith("I have read a.txt")
