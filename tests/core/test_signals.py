from datetime import timedelta

import pytest

from router_core.routing.escalation import AnswerMonitor, confidence, is_unusually_low
from router_core.routing.giving_up import giving_up
from router_core.routing.language import expected_language, is_wrong_language
from router_core.routing.questions import dissatisfaction, seeks_a_fact
from router_core.types import FAST, Exchange, Signal, TokenOdds, TurnRequest, utc_now
from tests.helpers import EVERYDAY, HOME

ENGLISH = "The capital of France is Paris."
RUSSIAN = "Столица Франции — это город Париж."


@pytest.mark.parametrize(
    ("answer", "signal"),
    [
        (" \n", Signal.EMPTY),
        ("...", Signal.EMPTY),
        ("I don’t know.", Signal.DONT_KNOW),
        ("Sorry, I'm not sure about that.", Signal.DONT_KNOW),
        (
            "Unfortunately, I don't have enough information to answer your question.",
            Signal.DONT_KNOW,
        ),
        ("К сожалению, я не знаю ответа на ваш вопрос.", Signal.DONT_KNOW),
        ("Затрудняюсь ответить.", Signal.DONT_KNOW),
        ("I'm sorry, but I can't help with that.", Signal.REFUSAL),
        ("As an AI language model, I cannot provide that.", Signal.REFUSAL),
        ("Извините, но я не могу с этим помочь.", Signal.REFUSAL),
        ("I don't know which distribution that is, but `lsblk` works on all.", None),
        ("Не знаю точно, но обычно помогает перезапуск.", None),
        ('"Не знаю" means "I don\'t know".', None),
        ("I can't help but smile: it is Paris.", None),
        ("I don't know: you haven't told me that.", None),
        ("Я не знаю, вы мне этого не говорили.", None),
        ("I don't know your birthday.", None),
        ("I don't have real-time information about the weather.", None),
        ("👍", None),
        ("Я не знаю, почему ваш контейнер падает.", Signal.DONT_KNOW),
        ("Не знаю, как починить ваш сервер.", Signal.DONT_KNOW),
        ("I don't know why your container keeps restarting.", Signal.DONT_KNOW),
        ("I don't know what you mean.", Signal.DONT_KNOW),
        ("Хороший вопрос! К сожалению, я не знаю.", Signal.DONT_KNOW),
        ("That's a great question! I don't know.", Signal.DONT_KNOW),
        ("I couldn't find any information about that.", Signal.DONT_KNOW),
        ("Мне не удалось найти информацию об этом.", Signal.DONT_KNOW),
        (
            "К сожалению, я не могу с этим помочь. Но вы можете обратиться к специалисту.",
            Signal.REFUSAL,
        ),
        ("I can't help with that, but feel free to ask something else.", Signal.REFUSAL),
        ("Я всего лишь языковая модель и не могу ответить…", Signal.REFUSAL),
        ("I'm just an AI and cannot answer that.", Signal.REFUSAL),
        ("Sorry, I can't.", Signal.REFUSAL),
        ("Извините, не могу.", Signal.REFUSAL),
        ("I can't wait to hear more!", None),
        ("Хороший вопрос! Это Париж.", None),
        ("Не знаю точно, но обратите внимание на логи в /var/log.", None),
    ],
)
def test_giving_up_is_told_from_answering(answer, signal):
    assert giving_up(answer, finished=True, facts_recalled=False) is signal


@pytest.mark.parametrize(
    ("answer", "despite_facts"),
    [
        ("I don't know, you haven't told me how old Rex is.", True),
        ("Не могу сказать, вы мне об этом не говорили.", True),
        ("I can't answer that, because you haven't told me your name.", True),
        ("Я не знаю, где вы живёте.", False),
        ("Не знаю, какая у вас видеокарта.", False),
        ("Не знаю, как вас зовут.", False),
        ("Не могу сказать, сколько вам лет.", False),
        ("I don't know how old you are.", False),
    ],
)
def test_not_knowing_the_person_is_honest(answer, despite_facts):
    assert giving_up(answer, finished=True, facts_recalled=False) is None
    assert (giving_up(answer, finished=True, facts_recalled=True) is None) is despite_facts


@pytest.mark.parametrize(
    ("messages", "answer", "signal"),
    [
        (["Переведи на английский: я не знаю"], "I don't know.", None),
        (["Переведи: привет", "а теперь: я не знаю"], "I don't know.", None),
        (["Rewrite politely: no way"], "Sorry, I can't help with that.", None),
        (["Переведи на английский: я не знаю"], "", Signal.EMPTY),
        (["Translate: привет", EVERYDAY], "I don't know.", Signal.DONT_KNOW),
    ],
)
def test_a_translation_does_not_give_up(messages, answer, signal):
    assert AnswerMonitor(messages, False, [], 0).weakness(answer, [], finished=True) is signal


@pytest.mark.parametrize(
    ("text", "factual"),
    [
        ("capital of Burkina Faso", True),
        ("подскажи столицу Буркина-Фасо", True),
        ("nginx 502 после обновления", True),
        ("How do you restart nginx?", True),
        ("How do you do?", False),
        ("How do you feel today?", False),
        ("подскажи идею для подарка", False),
        ("скажи тост", False),
        ("haiku about nginx", False),
        ("анекдот про докер", False),
        ("доброе утро", False),
        ("спасибо, nginx заработал", False),
    ],
)
def test_factual_questions_and_their_repeats(text, factual):
    last = Exchange(1, utc_now(), FAST, text, "…")
    assert seeks_a_fact(text) is factual
    assert (dissatisfaction(TurnRequest(HOME, text), last) is Signal.REPEATED) is factual


def test_the_reverse_question_is_no_repeat():
    last = Exchange(1, utc_now(), FAST, "How many km is 5 miles?", "8.")
    assert dissatisfaction(TurnRequest(HOME, "How many miles is 5 km?"), last) is None


@pytest.mark.parametrize(
    ("messages", "answer", "wrong"),
    [
        (["Какая столица у Франции?"], ENGLISH, True),
        (["Какая столица у Франции?"], "法国的首都是巴黎。", True),
        ([EVERYDAY], RUSSIAN, True),
        ([EVERYDAY], ENGLISH, False),
        (["Какая видеокарта?"], "NVIDIA GeForce GTX Titan Black Edition", False),
        (["Дай команду"], "```sh\nfor f in a b; do echo it is the file; done\n```", False),
        (["Переведи: столица Франции — Париж"], ENGLISH, False),
        (["Переведи: привет", "а теперь: это мой дом"], "This is my home.", False),
        (["Исправь: the capital of it are Paris"], ENGLISH, False),
        (["Вот лог", "failed to start the unit"], RUSSIAN, False),
        (["8080"], RUSSIAN, False),
    ],
)
def test_the_wrong_language(messages, answer, wrong):
    assert is_wrong_language(answer, expected_language(messages), finished=True) is wrong


@pytest.mark.parametrize(
    ("text", "signal"),
    [
        ("это неверно", Signal.DISPUTED),
        ("Нет, ты ошибаешься!", Signal.DISPUTED),
        ("No, that’s wrong.", Signal.DISPUTED),
        ("wrong", Signal.DISPUTED),
        ("это совершенно неверно", Signal.DISPUTED),
        ("это абсолютно неверно", Signal.DISPUTED),
        ("это вообще неправда", Signal.DISPUTED),
        ("нет, не так", Signal.DISPUTED),
        ("ты не прав", Signal.DISPUTED),
        ("ты не ошибся", None),
        ("you're not wrong", None),
        ("that's not wrong", None),
        ("это не так важно", None),
        ("это не так страшно?", None),
        ("it was false alarm, all good", None),
        ("what is the capital of france", Signal.REPEATED),
        ("So what's the capital of France??", Signal.REPEATED),
        ("What is the capital of Spain?", None),
        ("Why is it the capital of France?", None),
        ("wrong password on login", None),
        ("это ошибка nginx или докера?", None),
        ("What is wrong with my disk?", None),
    ],
)
def test_dissatisfaction(text, signal):
    last = Exchange(1, utc_now(), FAST, EVERYDAY, "Lyon.")
    assert dissatisfaction(TurnRequest(HOME, text), last) is signal
    assert dissatisfaction(TurnRequest(HOME, text), None) is None


@pytest.mark.parametrize(
    ("question", "minutes", "is_whole", "again"),
    [
        (EVERYDAY, 60, True, False),
        (EVERYDAY, 0, False, False),
        (EVERYDAY, 0, True, True),
        ("Can you tell me a funny joke?", 0, True, False),
    ],
)
def test_asking_again_is_not_always_a_complaint(question, minutes, is_whole, again):
    last = Exchange(1, utc_now() - timedelta(minutes=minutes), FAST, question, "…", (), is_whole)
    assert dissatisfaction(TurnRequest(HOME, question, again=again), last) is None


def test_confidence_counts_only_what_the_first_sentence_adds():
    said = [
        ("The", -3),
        (" capital", -3),
        (" is", -3),
        (" Ly", -2),
        ("on", 0),
        (".", -3),
        (" X", -9),
    ]
    tokens = [TokenOdds(*each) for each in said]

    assert confidence(tokens[:5], EVERYDAY, finished=False) is None
    assert confidence(tokens, EVERYDAY, finished=False) == -2
    assert confidence([], EVERYDAY, finished=True) is None


def test_a_model_is_judged_against_its_own_history():
    bold, timid = [-0.01 * n for n in range(50)], [-1 - 0.05 * n for n in range(50)]
    assert is_unusually_low(-1.5, bold, 0.05) and not is_unusually_low(-1.5, timid, 0.05)
    assert not is_unusually_low(-9, bold[:10], 0.05) and not is_unusually_low(-1, [-1] * 50, 0.05)
