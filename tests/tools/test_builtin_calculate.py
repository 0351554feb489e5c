import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from router_core.calculator import calculate
from router_core.errors import BadArguments
from router_core.verify.arithmetic import wrong_sum

ANSWERS = {
    "0.1 + 0.2": "= 0.3",
    "1/3 + 1/2": "≈ 0.833333333333 (exactly 5/6)",
    "2**64": "= 18446744073709551616",
    "-2^2 + 2^3^2 + 2^-1": "= 508.5",
    "1,5 × 4 ÷ 3": "= 2",
    "1,234,567.5 + 1 000": "= 1235567.5",
    "2,400 / 2": "= 1200\n2,400 was read as 2400.",
    "max(1,5) + 12 x 3": "= 41",
    "15% of 2400": "= 360",
    "15% от 2 млн": "= 300000",
    "2400 - 15%": "= 2040\nThe percentage was taken of the amount before it.",
    "30/120 to %": "= 25 %",
    "17 % 5 + 17 // 5": "= 5",
    "20!": "= 2432902008176640000",
    "sqrt(144) + cbrt(-27)": "= 9",
    "√2": "≈ 1.41421356237 (approximate)",
    "log2(1024)": "≈ 10 (approximate)",
    "sin(30°)": "≈ 0.5 (approximate)",
    "round(2.665, 2)": "= 2.67",
    "1000 * (1 + 0.05/365)^(365*30)": "≈ 4481.22868852 (approximate)",
    "2^4096": "≈ 1.04438888141e+1233 (approximate)",
    "0xff + 1e3": "= 1255",
    "$12.50 * 3": "= 37.5 USD",
    "3.5 TiB to GB": "= 3848.290697216 GB",
    "2^10 MiB in GiB": "= 1 GiB",
    "2 TB / 100 Mbit/s to hours": "≈ 44.4444444444 hours (exactly 400/9), or 1 d 20 h 26 min 40 s",
    "45 ГБ / 100 Мбит/с": "= 3600 s, or 1 h",
    "100 mbps to MB/s": "= 12.5 MB/s",
    "100 MBps to Mbps": "= 800 Mbps",
    "100 Mbps * 1 h": "= 360000000000 bit, or about 45 GB",
    "80 Mb to MB": "= 10 MB\nMb was read as Mbit; for bytes write MB.",
    "2 gb to MB": "= 2000 MB\ngb was read as GB; for bits write Gbit.",
    "72 F to C": "≈ 22.2222222222 °C (exactly 200/9)",
    "-40 градусов Цельсия в фаренгейты": "= -40 °F",
    "20 С в F": "= 68 °F",
    "2 тыс. руб. * 3": "= 6000 RUB",
    "5 миль в км": "= 8.04672 km",
    "90 км в час в м/с": "= 25 m/s",
    "5 ft 10 in to cm": "= 177.8 cm",
    "1/2 mile in m": "= 804.672 m",
    "1 bohr * 1 m": "≈ 18897261259.1 bohr^2 (approximate)",
    "1 1/2 h + 1½ h to min": "= 180 min",
    "1 500/3 GB": "= 500 GB",
    ",5 * 1'000 + max(1 ,5)": "= 505",
    "(2 m)^0": "= 1",
    "3 m * 50 cm to m²": "= 1.5 m^2",
    "60 Вт * 30 дней в кВт·ч": "= 43.2 kWh",
    "60 Вт * 30 дней * 5 руб/кВт·ч": "= 216 RUB",
}


def test_answers():
    assert {text: calculate(text).removeprefix(f"{text} ") for text in ANSWERS} == ANSWERS


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("9^9^9", "too large"),
        ("100000!", "too large"),
        ("1e999999999", "too large"),
        ("comb(10^900, 1000)", "too large"),
        ("1 km^999999999", "too involved"),
        ("(" * 200 + "1" + ")" * 200, "nested"),
        ("1^" * 200 + "1", "nested"),
        ("1/0", "zero"),
        ("sqrt(-1)", "not a real number"),
        ("tan(90 deg)", "no value"),
        ("100 USD to EUR", "exchange rates"),
        ("5 kg to km", "different things"),
        ("(30 C - 20 C) to F", "only be converted"),
        ("3 apples", "not a known unit"),
        ("max(1,000, 2,000)", "without commas"),
        ("2 +", "not expected"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals_give_their_reason(expression, reason):
    with pytest.raises(BadArguments, match=reason):
        calculate(expression)


PIECES = (
    "0 1 9 99999 0.5 1,5 1e2999 1e-2999 ( ) ( ) + - * / // ^ ^ ! % , ² ° $ pi of to в"
    " km GB h C dB deg min sqrt log round comb tan asin exp gcd"
)


@settings(max_examples=80)
@given(st.text(max_size=20) | st.lists(st.sampled_from(PIECES.split()), max_size=8).map(" ".join))
def test_anything_is_answered_briefly_or_refused(expression):
    with suppress(BadArguments):
        answer = calculate(expression)
        assert len(answer) < 700 and ("=" in answer or "≈" in answer)


NUMBERS = "0.5 .20 12 1,5 2,400 1e3 2.5e-3 1_000 0x1F 10% 1½ 2⁴ 3! 1/2 (2+3) -4 pi 2k $5"
OPERATORS = (" + ", " - ", " * ", "/", " x ", " ** ", " // ", " % ", " of ")
UNITS = ("", "", "", "", " km", " cm", " miles", " h", " GB", " Mbit/s")
TERMS = st.tuples(*map(st.sampled_from, (NUMBERS.split(), UNITS))).map("".join)
SUMS = st.tuples(TERMS, st.sampled_from(OPERATORS), TERMS, st.sampled_from(("", "", " to %")))


@settings(max_examples=200, deadline=None)
@given(SUMS.map("".join) | st.sampled_from(list(ANSWERS)))
@example("0.5 + 10%")
@example("3 + 3!")
@example("10 miles / 2 km")
def test_the_verifier_accepts_whatever_it_answers(expression):
    with suppress(BadArguments):
        answer = calculate(expression)
        result = answer.split("\n")[0].removeprefix(expression)[len(" = ") :]
        assert wrong_sum(f"We have {answer}", "") is None
        assert wrong_sum(result, expression) is None


def test_a_plain_sum_does_not_load_pint():
    script = (
        "import sys; from router_core.calculator import calculate;"
        "from router_core.verify.arithmetic import wrong_sum;"
        "calculate('sqrt(16) / 50 to %'); wrong_sum('3 kg * 4 = 12 kg', '');"
        "sys.exit('pint' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
