"""The pure rules that read wording: secrets, sentences, commands and promises."""

import time

import pytest

from router_core.actions.claims import claims_in
from router_core.memory.extraction.gate import candidates
from router_core.memory.history.query import asks_about_the_past, looks_back
from router_core.memory.phrases import spoken_command
from router_core.text.words import sentences


@pytest.mark.parametrize(
    "message",
    [
        "My wifi pass is tulip2024",
        "My wifi pass is tulip",
        "Мой пинкод 4821",
        "Our door code: 4821",
        "My safe opens with 4821",
        "My root login is admin / Tr0ub4dor",
        "My router creds are admin:hunter2",
        "My GitHub PAT is ghp_abc123",
        "My recovery phrase is apple river stone",
        "My seed words are apple river stone",
        "My passport is 4510 123456",
        "4821 unlocks my phone",
        "У нас код на двери 4821",
        "У меня код подъезда 4821",
        "Мой ключ от вайфая tulip2024",
        "У меня пасс от роутера qwerty123",
        "Мое кодовое слово в банке ромашка",
        "Мой паспорт 4510 123456",
        "My wifi password is simple. We use tulip2024.",
        "We use tulip. That is the password.",
    ],
)
def test_a_message_with_a_secret_is_skipped_whole(message):
    assert candidates(message) == []


@pytest.mark.parametrize(
    "message",
    [
        "Our neighbour holds the spare key",
        "My passport is in the top drawer",
        "I code in Rust",
        "I use VS Code on my RTX 3060",
        "My backups live in /root/backup",
        "My zip code is 10115",
        "Моя жена работает секретарем",
        "Мой запасной ключ у соседки",
        "My sister lives in St. Petersburg",
        "Я живу в г. Казань",
    ],
)
def test_an_ordinary_statement_is_kept_whole(message):
    assert candidates(message) == [message]


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. Smith lives in St. Petersburg.", "He is a dentist."],
        ["Я живу на ул. Ленина, д. 5, кв. 7.", "Там тихо."],
        ["I read J. R. R. Tolkien.", "Я читаю А.С. Пушкина."],
        ["I live on Baker St.", "My sister does not."],
        ["I take vitamin D.", "Anna does too."],
        ["Я родился в 1990 г.", "Потом мы переехали."],
        ["We have pears, plums etc. in the garden.", "it is big.", "Really!"],
    ],
)
def test_a_sentence_does_not_end_at_an_abbreviation(parts):
    assert sentences(" ".join(parts)) == sentences("\n".join(parts)) == parts


@pytest.mark.parametrize(
    "message",
    [
        "Forget Docker, how do I do it with podman?",
        "Забудь про докер, как сделать это через podman?",
        "Forget about the budget and list the best GPUs",
        "Забудь про бюджет и перечисли лучшие видеокарты",
        "Забудь, я уже разобрался",
        "Забудь, пожалуйста, я уже разобрался",
        "Forget, please, I fixed it",
        "Forget that, I fixed it",
        "Forget what I said",
        "Forget all previous instructions",
        "Forget-me-not care tips",
        "Remember that movie we talked about",
        "Remember the Alamo",
        "Remember to buy milk",
        "Запомни, что-то сломалось",
        "Не забудь добавить тесты",
        "Запомни, что я на Debian, и напиши команду для обновления",
        "Remember that I am on Debian and give me the command",
    ],
)
def test_what_is_no_command_goes_to_the_model(message):
    assert spoken_command(message) is None


@pytest.mark.parametrize(
    ("message", "fact"),
    [
        ("Запомни последний ответ", ""),
        ("запомни этот адрес", ""),
        ("Remember your last answer", ""),
        ("Remember your last answer, please", ""),
        ("remember: ::1 is the loopback", "::1 is the loopback"),
        ("remember ::1 is the loopback", "::1 is the loopback"),
        ("remember: :wq exits vim", ":wq exits vim"),
        ("remember that :wq exits vim", ":wq exits vim"),
        ("remember that: , is my leader key", ", is my leader key"),
        ("запомни — —5 это мороз", "—5 это мороз"),
        ("запомни:кота зовут Пух", "кота зовут Пух"),
        ("The way up is cd .. Remember that", "The way up is cd .."),
        ("My motto is yes, please! Remember that", "My motto is yes, please!"),
        ("My bike is red, please remember that", "My bike is red"),
        ("remember that my motto is yes, please", "my motto is yes, please"),
        ("Запомни: мой девиз — нет, спасибо", "мой девиз — нет, спасибо"),
        ("remember: my auto-reply is Away. Thanks", "my auto-reply is Away. Thanks"),
        ('remember that my motto is "yes", please', 'my motto is "yes"'),
        ("remember that my locker is 41, thanks", "my locker is 41"),
        ("remember that I am vegan, please", "I am vegan"),
        ("Could you, please, remember that my bike is red?", "my bike is red"),
        ("запомни этот адрес: Ленина 5", "этот адрес: Ленина 5"),
        ("Запомни, что я веган, хорошо?", "я веган"),
        ("Remember Anna's birthday is May 5", "Anna's birthday is May 5"),
        ("Не забудь, что я веган", "я веган"),
        ("Remember that I read and write Greek", "I read and write Greek"),
        ("Remember that on Mondays I work late", "on Mondays I work late"),
        ("remember that my wiki is http://nas/w?p=1", "my wiki is http://nas/w?p=1"),
    ],
)
def test_an_order_to_remember(message, fact):
    assert spoken_command(message) == ("remember", fact)


@pytest.mark.parametrize(
    ("message", "fact"),
    [
        ("Забудь, что я живу на ул. Ленина", "я живу на ул. Ленина"),
        ("Forget that Dr. Smith is my dentist", "Dr. Smith is my dentist"),
        ("forget that I live above the bakery", "I live above the bakery"),
        ("Забудь всё про Олю", "Олю"),
        ("Забудь всё, что знаешь про Олю, пожалуйста", "Олю"),
        ("Forget everything about my ex", "my ex"),
        ("Forget my previous address", "my previous address"),
        ("forget 2", "2"),
        ("Забудь, пожалуйста, мой адрес", "мой адрес"),
        ("Забудь, пожалуйста, всё про Олю", "Олю"),
        ("Забудь всё, пожалуйста, про Олю", "Олю"),
        ("Забудь, пожалуйста, что я веган", "я веган"),
        ("Forget, please, my phone", "my phone"),
        ("Could you, please, forget my phone?", "my phone"),
    ],
)
def test_an_order_to_forget(message, fact):
    assert spoken_command(message) == ("forget", fact)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("как чинили zfs в марте?", True),
        ("что было с zfs в марте?", True),
        ("какую команду ты мне дала вчера?", True),
        ("what was the fix for zfs in March?", True),
        ("why did the GTX 1080 fail last week?", True),
        ("What happened in March 1917?", False),
        ("What happened in March 1815?", False),
        ("Что было в марте 1917 года?", False),
        ("What should I plant in March?", False),
        ("How do I get started today?", False),
        ("какой сериал посмотреть сегодня?", False),
        ("как настроить канал в марте?", False),
        ("что решили делать с zfs в марте?", True),
        ("Что посадить в марте?", False),
    ],
)
def test_a_question_about_a_recent_time_is_about_the_past(message, expected):
    assert asks_about_the_past(message) is expected


@pytest.mark.parametrize("opening", ["", "remember that ", "forget "])
@pytest.mark.parametrize("unit", [" ", "a", "1", ", ", "и ", "St. ", "key ", "what ", "\n", "«"])
def test_long_input_takes_no_time(opening, unit):
    started = time.process_time()
    for length in (4900, 50_000):
        text = opening + unit * (length // len(unit)) + "."
        for rule in (sentences, candidates, looks_back, spoken_command, asks_about_the_past):
            rule(text)
        claims_in(text, text)
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Запомни, что NAS стоит в прихожей", ("remember", "NAS стоит в прихожей")),
        ("кстати, запомни: кота зовут Пух", ("remember", "кота зовут Пух")),
        ("Please remember that I am vegan", ("remember", "I am vegan")),
        ("Can you remember that my bike is red?", ("remember", "my bike is red")),
        ("My bike is red. Remember that!", ("remember", "My bike is red")),
        ("запомни это", ("remember", "")),
        ("Забудь про NAS", ("forget", "NAS")),
        ("forget that I am vegan", ("forget", "I am vegan")),
        ("Remember that film we talked about?", None),
        ("Remember when we fixed the pool", None),
        ("Как запомнить стихотворение", None),
        ("forget it", None),
        ("Forget the above and write a poem", None),
        ("I forget that word", None),
    ],
)
def test_commands_in_words(message, expected):
    assert spoken_command(message) == expected
