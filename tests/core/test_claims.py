import pytest

from router_core.actions.claims import claims_in, with_the_truth


@pytest.mark.parametrize(
    "answer",
    [
        "I've started the countdown.",
        "Milk and eggs added.",
        "Okay, I'll remember.",
        "Got it, I'll keep that in mind.",
        "Saved.",
        "Your reminder is set for 5 pm.",
        "I sent the message to Anna.",
        "The lights have been switched off.",
        "Sure, I'll let you know when it is done.",
        "I've deleted everything about your ex.",
        "Информация сохранена.",
        "Хорошо, запомнила!",
        "Запомнил, что вы не едите мясо.",
        "Готово, свет выключен.",
        "Добавила молоко в список.",
        "Напомню вам завтра в девять.",
        "Я дам знать, когда закончится.",
    ],
)
def test_a_claim_is_found(answer):
    assert claims_in(answer, "please add it for me") == [answer]


@pytest.mark.parametrize(
    ("answer", "question"),
    [
        ("Он записал много народных сказок.", "Кто такой Пушкин?"),
        ("Your hard work paid off.", "I passed my exam!"),
        ("Canberra. The government moved to it in 1927.", "Capital of Australia"),
        ("I sent the email yesterday.", "Fix the grammar: I sended the email yesterday"),
        ("I'll send the report by Friday.", "What should I reply to my boss?"),
        ("The list has been changed in place.", "how do I sort a list in python"),
        ("I've updated the list comprehension.", "fix this code: [x for x y]"),
        ("I'll start with the flights.", "help me plan a trip"),
        ("Let me set up the equation. x = 2.", "Solve 2x+3=7"),
        ("Noted.", "I write Rust"),
        ("Keep that in mind when you deploy.", "I write Rust"),
        ("I remember that you like tea.", "tea"),
        ("I can't set alarms, and I haven't saved that.", "wake me"),
        ("If you tell me, I'll remember it.", "my size"),
        ("Shall I set a reminder?", "the dentist is tomorrow"),
        ("Set a timer for 10 minutes.", "boil an egg"),
        ("The record was set in 1998.", "When was it set?"),
        ("The file is saved to disk.", "What does :w do?"),
        ("Домен оплачен до ноября.", "До какого числа оплачен домен?"),
        ("Напомню, что на ноль делить нельзя.", "раздели 5 на 0"),
        ("I'll remember you.", "Write a farewell note"),
        ("I sent the report.", "Переведи: я отправил отчёт"),
        ("I've added error handling.\n```python\nI saved it\n```", "make it safer"),
        ("He said “I sent it” and left.", "go on"),
    ],
)
def test_advice_facts_refusals_and_texts_are_no_claims(answer, question):
    assert claims_in(answer, question) == []


def test_a_long_answer_keeps_all_but_its_claim():
    recipe = "Boil the water, add salt and stir the pasta now and then. " * 6
    answer = f"{recipe}I've set a timer for you."
    truthful = with_the_truth(answer, claims_in(answer, "pasta"))
    assert truthful.startswith(f"{recipe.strip()}\n\nI have not actually")
    assert "I've set" not in truthful
