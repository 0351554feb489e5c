import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.markup import from_markdown, plain
from tests.fuzz.effort import examples


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\frac{1}{3}", "1/3"),
        (r"\pi r^2", "πr²"),
        (r"\frac{a+b}{c}", "(a+b)/c"),
        (r"\frac{-b \pm \sqrt{b^2-4ac}}{2a}", "(-b ± √(b²-4ac))/(2a)"),
        (r"\frac{1}{n(n+1)}", "1/(n(n+1))"),
        (r"\frac{\frac12}{3}", "(1/2)/3"),
        (r"\frac{1}{2}x + 1 \div \dfrac{a}{b}", "(1/2)x + 1 ÷ (a/b)"),
        (r"2\frac{1}{3}", "2 1/3"),
        (r"\left(\frac{a}{b}\right)^2 = \frac{dy}{dx}", "(a/b)² = dy/dx"),
        (r"x^{10} + 10^{-6} + 10^12", "x¹⁰ + 10⁻⁶ + 10¹²"),
        (r"e^{i\pi} + 2^{1/2} + {x^2}^3", "e^(iπ) + 2^(1/2) + x²^³"),
        (r"a_{n+1} = v_{ср}t", "aₙ₊₁ = v_ср t"),
        (r"\sqrt{2}x + \sqrt[3]{8} + 2\sqrt[n]{a}", "(√2)x + ∛8 + 2·ⁿ√a"),
        (r"\boxed{3{,}14}", "3,14"),
        (r"60\,\text{км/ч} \cdot \frac{1}{2}\text{ ч}", "60 км/ч · 1/2 ч"),
        (r"\text{если $x^2$ мал}", "если x² мал"),
        (r"\sin^2\alpha + \log_2 8 + 90^\circ", "sin² α + log₂ 8 + 90°"),
        (r"\sum_{i=1}^{n} i \le \lim_{x \to 0} f", "∑ᵢ₌₁ⁿ i ≤ lim_(x → 0) f"),
        (r"x \in \mathbb{R}, x \not= \binom{n}{2}", "x ∈ ℝ, x ≠ C(n, 2)"),
        (r"15\% + 50% = \$2", "15% + 50% = $2"),
        (r"\begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}", "[1, 2; 3, 4]"),
        (r"\unheard{x}{\pi} + \odd y^2", r"\unheard{x}{π} + \odd y²"),
        ("a_1*b_1*c", "a₁*b₁*c"),
    ],
)
@pytest.mark.parametrize("form", ["${}$", "$ {} $", r"\({}\)", "$${}$$", "\\[\n{}\n\\]"])
def test_a_formula_keeps_its_meaning(form, latex, text):
    assert from_markdown(form.format(latex)) == plain(text)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("$$\nx^2\n- 2x\n+ 1\n$$\n- a", "x²\n- 2x\n+ 1\n• a"),
        ("So \\[ x^2\n\n- 2x \\] it is.", "So x²\n- 2x it is."),
        ("So $x^2\n- 2x$.", "So x² - 2x."),
        ("1. So:\n   $$\n   a = 1\n   - 2x\n   $$\n2. b", "1. So:\n   a = 1\n   - 2x\n2. b"),
        ("> \\[\n> - 2x\n> \\]", "- 2x"),
        ("\\begin{align*}\ny &= 1 \\\\[2pt]\n- 2x &= 4\n\\end{align*}", "y = 1\n- 2x = 4"),
        (
            r"$$|x| = \begin{cases} x, & x \ge 0 \\ -x & \text{иначе} \end{cases}$$",
            "|x| =\n⎧ x, x ≥ 0\n⎩ -x, иначе",
        ),
        ("| f | p |\n|-|-|\n| $|x|^2$ | $5 |", "f    | p\n-----+---\n|x|² | $5"),
        ("At $5, $x = 5$; the $n$th is **$2^n$**.", "At $5, x = 5; the nth is 2ⁿ."),
        (r"H$_2$O at 25$^\circ$C, 5$\times$3 m$^2$", "H₂O at 25°C, 5×3 m²"),
        (r"The answer: \boxed{\frac{1}{2}}.", "The answer: 1/2."),
        ("`$x^2$` and\n```\n\\(x^2\\)\n```", "$x^2$ and\n\\(x^2\\)"),
    ],
)
def test_formulas_among_other_markup(source, text):
    assert from_markdown(source).text == text


@pytest.mark.parametrize(
    "source",
    [
        "$5 and $12",
        "5$ и 12$",
        "5 $ + 7 $ = 12 $",
        "от $5 до 10$",
        "$5-$10, US$5 or A$7",
        "$5 + $7 = $12",
        r"$5 \times 3",
        "$HOME and $PATH",
        "PATH=$HOME/bin:$PATH, ${A}/${B}, $a = $b",
        r"$HOME\bin and $env:TEMP\log",
        "$A$1:$B$2",
        "Prices: $, $$ or $$$",
        "echo $$ and then kill $$",
        r"sed 's/\(a\)/\1/' and grep '\(.*\)'",
        r"find . \( -name a -o -type d \) | grep '\(a\|b\)'",
        r"See \[1\] and \[INFO\] \(как сказано выше\)",
    ],
)
def test_what_is_no_formula_stays(source):
    assert from_markdown(source) == plain(source)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"So $\frac{a+b}{c", "So (a+b)/c"),
        ("So\n$$\nx^2\n- 2x", "So\nx²\n- 2x"),
        ("\\[\n\\begin{aligned} a &= 1 \\\\\n- b &= \\", "a = 1\n- b ="),
        ("\\[\nx^2\n\n- an item", "x²\n\n• an item"),
    ],
)
def test_a_formula_that_is_still_being_written(source, text):
    assert from_markdown(source).text == text


PIECES = [*"${}[]^_&\\ \n|x", "$$", r"\(", r"\)", r"\[", r"\]", r"\\", "\n- ", "\n\n"]
PIECES += [r"\frac", r"\sqrt", r"\text", r"\left", r"\not", r"\bar", r"\over", r"\begin{cases}"]


@examples(200)
@given(st.lists(st.sampled_from([*PIECES, "Ж", "Ж", "Ж"]), max_size=30).map("".join))
def test_no_broken_formula_loses_a_letter(source):
    assert from_markdown(source).text.count("Ж") == source.count("Ж")


def test_deep_nesting_stays_as_written():
    latex = r"\sqrt{" * 500 + "x" + "}" * 500
    assert from_markdown(f"${latex}$").text == latex
