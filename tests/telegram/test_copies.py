"""What is forgotten is found wherever it was said, and no copy brings it back."""

import pytest

from tests.doubles.telegram import ME
from tests.helpers import stored_bytes
from tests.telegram.bot import ADMIN_ID, FRIEND_ID, GROUP_ID, OWNER_ID, press, settled

BOT = f"@{ME['username']}"
PASSPORT = "My passport number is 4510 998877"


@pytest.fixture(autouse=True)
def answers(models):
    models.otherwise = lambda _: "Noted."


@pytest.mark.parametrize(
    ("said", "request_", "secret"),
    [
        (PASSPORT, "forget my passport number", "998877"),
        (PASSPORT, "/forget 4510 998877", "998877"),
        (PASSPORT, "забудь номер моего паспорта", "998877"),
        (
            "Fill in the form, my passport is 4510 998877, ok?",
            "forget my passport number",
            "998877",
        ),
        ("Here is my passport number:\n4510 998877", "forget my passport", "998877"),
        ("Мой адрес: Тверская 14, квартира 208. Когда придёт курьер?", "забудь мой адрес", "верск"),
        ("Я живу на улице Тверской, дом 14", "забудь мой адрес", "верск"),
        ("I take sertraline every morning", "forget that I take sertraline", "ertralin"),
    ],
)
async def test_what_was_said_in_passing_is_found(bot, telegram, models, said, request_, secret):
    for text in (said, "Suggest a film for tonight"):
        await telegram.ask(OWNER_ID, text)
    assert secret in await telegram.ask(OWNER_ID, request_)
    label = telegram.chats[OWNER_ID][-1]["reply_markup"]["inline_keyboard"][0][0]["text"]
    await press(bot, telegram, label)

    await telegram.ask(OWNER_ID, "And another one?")
    assert secret not in models.prompt() and "Suggest a film" in models.prompt()
    await telegram.ask(OWNER_ID, "/erase 1 yes")
    assert secret.encode() not in stored_bytes(bot)


async def test_it_is_found_beside_a_fact_that_shares_its_words(bot, telegram, models):
    await telegram.ask(OWNER_ID, "/remember My passport is in the top drawer")
    for text in (PASSPORT, "Suggest a film for tonight", "What is my passport number?"):
        await telegram.ask(OWNER_ID, text)
    listing = await telegram.ask(OWNER_ID, "forget my passport")
    assert "top drawer" in listing and "998877" in listing and "What is my" not in listing

    await press(bot, telegram, "message 1")
    await telegram.ask(OWNER_ID, "Where is my passport?")
    assert "998877" not in models.prompt() and "top drawer" in models.prompt()


async def test_one_of_several_statements_is_forgotten_alone(bot, telegram, models):
    for text in ("The address of the NAS is 10.0.0.7", "Tell a joke", "My address is 14 Elm Road"):
        await telegram.ask(OWNER_ID, text)
    listing = await telegram.ask(OWNER_ID, "forget my address")
    assert listing.index("Elm Road") < listing.index("10.0.0.7")

    await press(bot, telegram, "message 1")
    await telegram.ask(OWNER_ID, "Go on")
    assert "Elm" not in models.prompt() and "10.0.0.7" in models.prompt()


async def test_a_fact_is_found_by_an_earlier_version(bot, telegram):
    await telegram.ask(OWNER_ID, "/remember My dentist is Dr Zubrowski")
    await telegram.ask(OWNER_ID, "/fact 1 text My dentist is Dr Lee")
    listing = await telegram.ask(OWNER_ID, "forget Zubrowski")
    assert "#1 My dentist is Dr Lee" in listing and "Dr Zubrowski" in listing
    await press(bot, telegram, "Forget #1")
    assert b"ubrowski" not in stored_bytes(bot)


async def test_an_attachment_that_holds_it_is_shown_hidden_and_erased(bot, telegram, models):
    notes = f"# Papers\n\n{PASSPORT}.\n\n# Garden\n\nThe tulips go in by the north fence."
    await telegram.ask(OWNER_ID, None, document=telegram.file(notes.encode(), file_name="me.md"))
    await telegram.ask(OWNER_ID, f"/remember {PASSPORT}")
    assert "me.md" in await telegram.ask(OWNER_ID, "/forget 1")
    assert "998877" in await press(bot, telegram, "Review")

    await telegram.ask(OWNER_ID, "What is the passport number in me.md, and where do tulips go?")
    assert "998877" not in models.prompt() and "north fence" in models.prompt()
    await telegram.ask(OWNER_ID, "/erase 1 yes")
    assert b"998877" not in stored_bytes(bot) and b"north fence" in stored_bytes(bot)


async def test_what_a_person_said_in_a_group_is_forgotten_from_their_own_chat(
    bot, telegram, models
):
    models.script("So it is 4510 998877.")
    await telegram.ask(FRIEND_ID, f"{BOT} {PASSPORT}", GROUP_ID)
    await telegram.ask(OWNER_ID, f"{BOT} My passport number is 7700 112233", GROUP_ID)
    listing = await telegram.ask(FRIEND_ID, "forget my passport number")
    assert "998877" in listing and "112233" not in listing

    assert "So it is" in await press(bot, telegram, "Forget", "Review", user=FRIEND_ID)
    await press(bot, telegram, "Erase", user=FRIEND_ID)
    assert b"998877" not in stored_bytes(bot) and b"112233" in stored_bytes(bot)


async def test_a_shared_facts_answers_in_groups_are_offered_for_erasing(bot, telegram, models):
    models.script("It is 7741.", "Privately, 7741.")
    for command in ("/remember The alarm code is 7741", "/fact 1 share yes"):
        await telegram.ask(OWNER_ID, command)
    await telegram.ask(FRIEND_ID, f"{BOT} What is the alarm code?", GROUP_ID)
    await telegram.ask(FRIEND_ID, "What is the alarm code?")

    await telegram.ask(OWNER_ID, "/forget 1")
    listing = await press(bot, telegram, "Review")
    assert "It is 7741." in listing and "Privately" not in listing
    await press(bot, telegram, "Erase")
    assert b"It is 7741" not in stored_bytes(bot)


async def test_an_admin_does_not_read_what_a_person_had_forgotten_in_a_group(bot, telegram):
    await telegram.ask(FRIEND_ID, f"{BOT} {PASSPORT}", GROUP_ID)
    for command in (f"/remember {PASSPORT}", "/forget 1"):
        await telegram.ask(FRIEND_ID, command)
    assert "nothing to erase" in await telegram.ask(ADMIN_ID, "/erase 1")


async def test_what_is_only_in_a_sent_file_is_found(bot, telegram, models):
    file = telegram.file(f"{PASSPORT}.".encode(), file_name="me.txt")
    await telegram.ask(OWNER_ID, None, document=file)
    assert "998877" in await telegram.ask(OWNER_ID, "forget my passport number")
    await press(bot, telegram, "Forget")
    await telegram.ask(OWNER_ID, "What does me.txt say?")
    assert "998877" not in models.prompt()


@pytest.mark.parametrize("number", ["250000", "500"])
async def test_a_round_number_leaves_the_prompt(bot, telegram, models, number):
    models.script("Понял.", "Чужой.", f"При {number} в месяц берите платёж до трети.")
    for text in (f"Моя зарплата {number}", "Посоветуй фильм на вечер", "Какую ипотеку я потяну?"):
        await telegram.ask(OWNER_ID, text)
    await telegram.ask(OWNER_ID, "забудь мою зарплату")
    await press(bot, telegram, "Забыть")
    await telegram.ask(OWNER_ID, "Что ещё?")
    assert number not in models.prompt() and "Чужой" in models.prompt()


async def test_answers_to_short_questions_on_other_subjects_are_not_erased(bot, telegram, models):
    models.script("Ok.", "Beets and cabbage.", "It runs containers.")
    for text in (PASSPORT, "Борщ?", "What is Docker?", "forget my passport number"):
        await telegram.ask(OWNER_ID, text)
    await press(bot, telegram, "Forget", "Review", "Erase")
    assert b"Beets and cabbage" in stored_bytes(bot) and b"runs containers" in stored_bytes(bot)


async def test_the_nearest_of_the_latest_messages_is_offered_first(bot, telegram):
    for text in ("Мой телефон +7 916 123-45-67", *(f"У меня есть {n} рыбок" for n in range(5, 11))):
        await telegram.ask(OWNER_ID, text)
    assert "916" in await telegram.ask(OWNER_ID, "забудь мой номер телефона")


async def test_a_reminder_that_holds_it_is_named(bot, telegram):
    await telegram.ask(OWNER_ID, f"/remember {PASSPORT}")
    await telegram.ask(OWNER_ID, "/remind in 2 hours send passport 4510 998877 to Ivan")
    assert "to Ivan" in await telegram.ask(OWNER_ID, "/forget 1")
    assert "Cancelled" in await press(bot, telegram, "Cancel")


async def test_erasing_ones_data_hides_what_others_were_told_of_it(bot, telegram, models):
    models.script("Ok.", "Alien.", "It is 4510 998877.")
    for user, text in (
        (FRIEND_ID, PASSPORT),
        (ADMIN_ID, "Suggest a film for tonight"),
        (ADMIN_ID, "What did he say his document was?"),
    ):
        telegram.send(user, f"{BOT} {text}", GROUP_ID)
        await settled(bot, telegram)
    await telegram.ask(FRIEND_ID, "/erase_me")
    await press(bot, telegram, "Erase", user=FRIEND_ID)

    telegram.send(ADMIN_ID, f"{BOT} Go on", GROUP_ID)
    await settled(bot, telegram)
    assert "998877" not in models.prompt() and "Alien" in models.prompt()


async def test_an_answer_that_names_the_subject_leads_to_what_was_said(bot, telegram, models):
    models.script("Этот адрес мне ни о чём не говорит.")
    await telegram.ask(OWNER_ID, "Я живу на улице Тверской, дом 14, квартира 208.")
    assert "Тверской" in await telegram.ask(OWNER_ID, "забудь мой адрес")
    await press(bot, telegram, "Забыть")
    await telegram.ask(OWNER_ID, "Где я живу?")
    assert "Тверской" not in models.prompt()
