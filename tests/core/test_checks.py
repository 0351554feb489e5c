import pytest
from hypothesis import given
from hypothesis import strategies as st

from router_core.types import OWNER, Fact, FaultKind, utc_now
from router_core.verify.checks import find_faults
from router_core.verify.risks import destructive_commands


def kinds(answer, question="", *facts):
    now = utc_now()
    facts = [Fact(n, OWNER, text, (), 0.5, now, now, None, 0) for n, text in enumerate(facts, 1)]
    return [fault.kind for fault in find_faults(answer, question, facts)]


def fenced(language, code):
    return f"Here it is:\n```{language}\n{code}\n```"


@pytest.mark.parametrize(
    "answer",
    [
        "Well. " + "It is so because it is so. " * 6,
        "Это очень " + "очень " * 9 + "важно.",
        "Steps:\n" + "".join(f"{n}. Restart the service.\n" for n in range(1, 7)),
    ],
)
def test_loops(answer):
    assert kinds(answer) == [FaultKind.LOOP]
    assert kinds(answer, "Повтори это 10 раз") == []


@pytest.mark.parametrize(
    "answer",
    [
        "Open the settings, find the network tab and",
        "Сначала остановите службу. Затем откройте файл и поменяйте там значение пара",
        "You need:\n1. A disk.\n2. A cable.\n3.",
        "You need:\n- A new disk.\n- A cable.\n- A screwdriver that",
        "Run the following command:",
        "| a | b |\n|---|---|\n| 1 | 2 |\n| 3 |  4",
        "```python\nprint(sum([1, 2,",
    ],
)
def test_answers_that_break_off(answer):
    assert kinds(answer) == [FaultKind.CUT_OFF]


@pytest.mark.parametrize(
    "answer",
    [
        "Paris",
        "Hi there! Let me know if you need anything else",
        "Привет! Всё хорошо. А у тебя как прошёл день сегодня",
        "Пожалуйста! Обращайтесь если будут ещё какие-то вопросы",
        "Dear Sam,\n\nThank you.\n\nWith best wishes and regards,",
        "Анна, спасибо за письмо.\n\nС уважением и наилучшими пожеланиями,",
        "Хорошо, буду рада помочь ещё 🙂",
        "Buy these.\n- milk\n- two loaves of fresh white bread",
        "It is there. See all the details at https://example.com/docs",
        "Dear Sam,\n\nThank you.\n\nBest regards,",
        "```python\nprint(1)",
        "=" * 80,
        "- Jog 1 minute\n- Rest 1 minute\n" * 4 + "- Stretch",
        "".join(f"{n}. Check disk {n} for errors.\n" for n in range(40)),
        "| a | yes |\n" * 4 + "That is all.",
    ],
)
def test_whole_answers(answer):
    assert kinds(answer) == []


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "def f(x)\n    return x"),
        ("py", "for x in y:\nprint(x)"),
        ("python", 'print(f"a {b}"'),
        ("json", '{"a": 1,}'),
        ("json", '{"a": 1\n"b": 2}'),
        ("json", "{'a': True}"),
        ("yaml", "a:\n  b: 1\n c: 2"),
        ("yaml", "a: [1, 2\nb: 3"),
        ("toml", "[server\nport = 1"),
        ("toml", "name = hello"),
        ("bash", 'echo "hello'),
        ("bash", "if [ -f a ]; then\n  ls"),
        ("sh", "for f in *; echo $f; done"),
        ("bash", "n=$(ls | wc -l"),
        ("bash", "$ ls |\n$ | wc"),
    ],
)
def test_code_that_does_not_parse(language, code):
    assert kinds(fenced(language, code)) == [FaultKind.SYNTAX]
    assert kinds(fenced(language, code), f"Why does this fail?\n{code}") == []
    assert kinds(f"Wrong:\n```{language}\n{code}\n```") == []


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "    def f(self):\n        return <your value>"),
        ("python", "def f():\n    # your code here\n\nf(a=1, ...)"),
        ("python", ">>> 1 + 1\n2\n>>> if x:\n...     y()\n<Thing at 0x1>"),
        ("python", "except ValueError:\n    raise"),
        ("python", "for x in items:"),
        ("python", '"port": 80,\n"path": "\\d"'),
        ("json", '"a": {"b": 1},'),
        (
            "json",
            '{\n  // a note\n  "url": "http://x",\n  "id": <id>,\n  "more": [1, ...],\n  ...\n}',
        ),
        ("json", '{"a": 1}\n{"a": 2}'),
        ("yaml", "a: {{ b }}/c\n...\nd: *elsewhere\ne: !secret f\n---\ng: <host>:80"),
        ("toml", '[a]\nport = <port>\n...\nkey = "<key>"'),
        ("bash", "ssh <user>@<your server ip>\nqm set <vmid>"),
        ("bash", "$ systemctl status a\n  Active: active (running); it's up"),
        ("bash", "cat <<EOF > a\nit's\nEOF\nif a; then\n  # do it\nfi"),
        ("bash", "mysql -u root\nSELECT count(*) FROM a;"),
        ("bash", "while read -r line; do"),
        ("rust", "fn main( {"),
    ],
)
def test_placeholders_and_fragments_are_fine(language, code):
    assert kinds(fenced(language, code)) == []


def test_nothing_is_run(tmp_path):
    mark = tmp_path / "ran"
    kinds(fenced("bash", f"set +n\ntouch {mark}\necho $(touch {mark}) `touch {mark}` > {mark}"))
    kinds(fenced("python", f"open('{mark}', 'w')"))
    kinds(fenced("yaml", f"!!python/object/apply:os.mkdir ['{mark}']"))
    assert not mark.exists()


@pytest.mark.parametrize(
    "answer",
    [
        "17 × 23 = 381.",
        "So 2+2=5.",
        "Итого: 3 кг × 120 руб. = **380 руб.**",
        "15% of 200 is 35.",
        "20 % от 1 500 ₽ — это 350 ₽.",
        "144 divided by 12 equals 14.",
        "7 умножить на 8 будет 54.",
        "$1,200 + $350 = $1,650 in all.",
        "2,5 * 4 = 12,5.",
        r"\(\frac{10}{4} \times 2^{3} = 24\).",
        "(3 + 4) * 2 = 7 * 2 = 15.",
        "100 / 3 ≈ 43.3.",
        "- Disk: $100\n- Fan: $20\n\n**Total: $130**",
        "Умножаем 60 на 24 и получаем 1 400 минут.",
        "10 кВт·ч × 5 ₽ = 60 ₽.",
        "| Item | Price |\n|---|---|\n| a | $10 |\n| b | $5 |\n| **Total** | **$25** |",
        "2 м × 3 м = 7 м².",
        "4 шт. х 1 500 руб. = 5 000 руб.",
        "If you subtract 20 from 1,100, you get 1,090.",
        ".20 * 10 = 200.",
        "So 10 × $.25 is $25.",
        "10 * 0.02 = .4",
        "0.5 + 10% = 0.8",
        "1½ × 4 is 4.",
        "2e3 * 2 = 400, and 2 + 2 = 4.",
        "1234 * 1000 = 1.4 × 10^6.",
        "96.3 liters * $1.80/liter = $172.94",
        "68 (given away) + 31 (left) = 109 stickers",
        "18 girls + 15 boys = 34 children.",
        r"Выйдет $3 \times 120 = 380$ руб.",
        "1,234 × 12 = 14,810.",
        "$9.30 + $1.45 = $11.15.",
        "5 × 2 miles = 19 km.",
        "Step 1 - 200 × 3 = 610.",
        "So 120/4 = 32 apples.",
        "1000 / 7 = 142.86, and 142.86 × 365 = 52150.",
        "23 × 19 is about 500.",
    ],
)
def test_wrong_arithmetic(answer):
    assert kinds(answer) == [FaultKind.ARITHMETIC]


@pytest.mark.parametrize(
    "answer",
    [
        "17 × 23 = 391, and 10 / 3 = 3.33.",
        "1,200 + 350 = 1,550 and 1,250 * 2 = 2,5.",
        "17 / 5 = 3 remainder 2.",
        "2x + 3 = 11, so x + 2 * 3 = 10 and 2 * 4 = 2x.",
        "4 × 500 GB = 2 TB.",
        "2 × 5-10 = 10-20 minutes, 2 × 50–60 г = 100–120 г.",
        "2026-01-01 + 31 days = 2026-02-01; 01.03 - 05.03 = 5 дней.",
        "- Disk: $100\n- Discount: $20\n\nTotal: $80",
        "- 2 x disk: $100\n- Fan: $20\n\nTotal: $220",
        "90 тыс. / 3 = 30 000 ₽.",
        "| Что | Цена |\n|---|---|\n| а | 1 000 |\n| б | 5,5 |\n| Итого | 1 005,5 |",
        "4000 × 3000 ≈ 12 Мп.",
        "3 × 80 cm = 2.4 m.",
        "2 ч + 30 мин = 150 мин.",
        "200 + 10% = 220, and 30 / 120 × 100 = 25%.",
        "In binary, 10 + 11 = 101.",
        "10.0.0.0/24 = 256 addresses; 10:30 + 45 = 11:15.",
        "Pages 10-20 is 11 pages. √9 + 1 = 4. 1/2 + 1/4 = 3/4.",
        "No: 2 + 2 = 5 is false.",
        "9^9^9^9 = 1 and 1 / 0 = 0.",
        ".20 * 10 is 2, $.50 * 4 is $2, and 4 × ,5 равно 2.",
        "1e3 * 2 is 2000; 1_000 * 2 is 2000; 1'000 * 2 is 2000; 0x10 + 1 is 17.",
        "1½ * 2 is 3; 2⁴ + 1 is 17; 2 ** -1 is 0.5; 3 + 3! is 9; 3 x (2 + 3) is 15.",
        "0.5 + 10% = 0.55, or as shares 0.5 + 10% = 60%, so 100 × (0.5 + 10%) = 60.",
        "1234 * 1000 = 1.2 × 10^6, and 100 / 3 * 60 = 33.33 * 60.",
        "Then 10 miles / 2 km = 8.05.",
        "So 100 m + 5 cm is 100.05 m, and 3 boxes + 4 eggs = 40 eggs.",
        "He gave away 68.\nSo he must have had:\n68 (given away) + 31 (left) = 99 stickers",
        "1000 / 7 = 142.86, and 142.86 × 365 = 52142.86.",
        "100 / 3 = 33,3, а за 120 дней 33,3 × 120 = 4000.",
        "3.14 × 5² = 78.54, and 0.33 × 900 = 300.",
        "48 × 52 = 2500 (rounded). Also 23 × 19 is about 400.",
        "9.30 + 1.45 = 11.15; 28.02 + 3 = 3.03; 22 часа + 5 часов = 3 часа ночи.",
        "$20 × 3 = €55.\n3 × 50 cents = $1.50.\n4 × 25 коп. = 1 ₽.",
        "1/2 cup = 120 ml; 1/2 стакана = 100 г; график 5/2 = 5 рабочих дней; 10-20 = 5% off.",
        "5 × 2 miles = 16 km; 20 × 30 см = 0,06 м²; 10 / 20 = 30 minutes.",
        "1939 - 1945 = 6 years. Схема 5x5 это 5 подходов.",
        "Шаг 1 - 200 × 3 = 600.\n**Шаг 2** 2 + 3 = 5.\n100 — 20 + 5 = 85.",
        "In Python 5 ^ 3 = 6. Also 101₂ + 11₂ = 1000₂. А 2 + 2 не равно 5.",
        "- Доход: 1000\n- Расходы: 400\n\nИтого: 600",
        "- Hours: 40\n- Rate: $25\n\nTotal: $1000",
        "- Аренда: 30 000 ₽\n- Еда: 20 000 ₽\n\nИтого: 600 000 ₽ в год",
        "- Hotel: $100\n- Train: €200\n\nTotal: $320",
        "- Milk: 4\n- Bread: 3\n\nTotal: 2 items",
    ],
)
def test_arithmetic_that_is_right_or_not_ours_to_judge(answer):
    assert kinds(answer) == []


@pytest.mark.parametrize(
    ("question", "wrong", "right"),
    [
        ("What is 17*23?", "381", "391"),
        ("What is 17*23?", "Будет 381.", "Будет 391."),
        ("Сколько будет 10 разделить на 3?", "Ответ: **3,5**", "3,33"),
        ("15% of 20,000 = ?", "It's 3,500.", "It's 3,000."),
        ("3 - 10", "7", "-7"),
    ],
)
def test_a_bare_result(question, wrong, right):
    assert kinds(wrong, question) == [FaultKind.ARITHMETIC]
    assert kinds(right, question) == []
    assert kinds(wrong, f"{question} Then round it, or add one.") == []


@pytest.mark.parametrize(
    ("fact", "question", "wrong", "right"),
    [
        ("Мою кошку зовут Буся", "Как зовут мою кошку?", "Мурка.", "Буся."),
        ("My dog is called Rex", "What is my dog's name?", "Max", "Unknown."),
        ("I am 42 years old", "How old am I?", "You are 35.", "You are 42."),
        ("Мне 42 года", "Сколько мне лет?", "Вам 35.", "42."),
        (
            "The NAS is at 10.0.0.7",
            "Where is the NAS?",
            "It is at `10.0.0.17`.",
            "At 10.0.0.7, behind the router 10.0.0.1.",
        ),
        (
            "На сервере depo стоит NVIDIA GeForce GTX 1080",
            "Что за GPU на depo?",
            "На depo установлена **GTX 1070**.",
            "У этой видеокарты 8 ГБ памяти.",
        ),
        (
            "SSH on the gateway listens on port 2222",
            "How do I reach the gateway by SSH?",
            "Connect to the gateway on port 2200.",
            "By default SSH uses port 22, but not here.",
        ),
        (
            "Мою кошку зовут Муся",
            "Как зовут мою кошку?",
            "Вашу кошку зовут Мурка.",
            "Передайте привет Мусе!",
        ),
        (
            "Mum's birthday is on 14 May",
            "When is mum's birthday?",
            "Her birthday is on 14 June.",
            "День рождения мамы — 14 мая.",
        ),
        (
            "My laptop has 16 GB of RAM",
            "Can it run a large model?",
            "Your laptop, with 32 GB, will manage that without any trouble.",
            "Such a model needs about 20 GB of RAM even when quantised.",
        ),
        (
            "My dog is called Rex",
            "Any tips for a train trip with my dog?",
            "Take your dog Max for a long walk before the journey.",
            "Take your dog for a long walk before you board the Eurostar.",
        ),
        (
            "The wiki is on 10.0.0.5, port 3001",
            "How do I test the wiki?",
            "Like this:\n```sh\ncurl http://10.0.0.5:3000\n```",
            "Like this:\n```sh\ncurl -m 5 http://10.0.0.5:3001\n```",
        ),
        (
            "Backups start at 19:00",
            "When do backups start?",
            "They start at 21:00.",
            "Backups start at 7:00 PM.",
        ),
    ],
)
def test_contradictions(fact, question, wrong, right):
    assert kinds(wrong, question, fact) == [FaultKind.CONTRADICTION]
    assert kinds(right, question, fact) == []


@pytest.mark.parametrize(
    ("fact", "question", "answer"),
    [
        ("Сын родился 02.03.2015", "Когда родился сын?", "Сын родился 2 марта 2015 года."),
        ("I am 42 years old", "How old will I be in 5 years?", "47."),
        ("I am 42 years old", "How old is my son?", "He is 12."),
        ("Мою кошку зовут Буся", "Как назвать мою вторую кошку?", "Мурка."),
        ("The NAS has 4 TB free", "Will 1 TB fit?", "Yes, that leaves the NAS 3 TB free."),
        ("My train departs at 10:00", "When do I set off?", "Set off for the train at 9:15."),
        ("Мою собаку зовут Рекс", "Как звали собаку Тинтина?", "Собаку зовут Милу."),
        ("В подвале температура 10 градусов", "Как заварить чай?", "При температуре 80 градусов."),
    ],
)
def test_other_values_near_a_fact_are_no_contradiction(fact, question, answer):
    assert kinds(answer, question, fact) == []


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        ("Run `sudo rm -fr /srv/old`.", ("rm -rf",)),
        ("rm -f -r a; /bin/dd if=a \\\n of=/dev/sdb", ("rm -rf", "dd")),
        ("mkfs.ext4 /dev/sdb1 && zpool destroy tank", ("mkfs", "zpool destroy")),
        ("qm  destroy 100", ("qm destroy",)),
        ("docker run --rm -r a; git rm -r b; rm note.txt; dd if=a of=/dev/null", ()),
        ("Add the date as dd.mm and shred the cabbage.", ()),
    ],
)
def test_destructive_commands(answer, found):
    assert destructive_commands(answer) == found


PIECES = [*"()=+-*/^%{}[]\"'`\\\n\0 ,.:", "1", "0", "1,000", "9" * 400, "кг", "is", "٣", "²", "x"]
PIECES += ["```json\n", "```python\n", "```yaml\n", "```toml\n", "```sh\n", "\n```\n", "10:30"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_breaks_the_checks(text):
    assert set(kinds(text, "Why?", text[::-1])) <= set(FaultKind)
