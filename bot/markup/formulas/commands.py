"""What LaTeX's commands stand for. The several thousand symbols come from latex2mathml."""

from latex2mathml.symbols_parser import convert_symbol


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


FRACTIONS = _names("frac dfrac tfrac cfrac sfrac nicefrac")
BINOMIALS = _names("binom dbinom tbinom")
TEXTS = _names("text textrm textbf textit textsf texttt textnormal textup emph mbox hbox fbox")
STYLES = _names(
    "mathrm mathbf mathit mathsf mathtt mathnormal boldsymbol bm pmb boxed underline"
    " mathop mathbin mathrel smash"
)
ALPHABETS = _names("mathbb mathcal mathscr mathfrak")
FUNCTIONS = _names(
    "sin cos tan cot sec csc arcsin arccos arctan arccot sinh cosh tanh coth tg ctg arctg arcctg"
    " sh ch th log ln lg exp lim limsup liminf max min sup inf arg det dim deg gcd lcm ker Pr"
    " mod bmod"
)
SIZES = _names("left right middle") | {
    size + side for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")
}
# They change only the look, and so do the arguments of the second kind.
LAYOUT = _names(
    "displaystyle textstyle scriptstyle limits nolimits nonumber notag hline rm bf it"
    " small large Large ! /"
)
LAYOUT_WITH_ARGUMENT = _names("label color textcolor phantom vphantom hphantom hspace vspace cline")
ACCENTS = {
    **dict.fromkeys(("hat", "widehat"), "\u0302"),
    **dict.fromkeys(("tilde", "widetilde"), "\u0303"),
    **dict.fromkeys(("bar", "overline"), "\u0305"),
    **dict.fromkeys(("vec", "overrightarrow"), "\u20d7"),
    **dict.fromkeys(("cancel", "bcancel", "xcancel"), "\u0336"),
    "dot": "\u0307",
    "ddot": "\u0308",
}
_SYMBOLS = {
    **dict.fromkeys((" ", "\n", ";", ":", ">", "quad", "qquad", "enspace"), " "),
    **{sign: sign for sign in "%$&#_{}*"},
    ",": "\u202f",
    # The table's own are missing from many phones' fonts.
    "setminus": "∖",
    "mid": "|",
    "epsilon": "ε",
    "implies": "⇒",
    "iff": "⇔",
}


def symbol(name: str) -> str | None:
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    code = convert_symbol(f"\\{name}")
    return chr(int(code, 16)) if code else None


def is_known(name: str) -> bool:
    groups = (FRACTIONS, BINOMIALS, TEXTS, STYLES, ALPHABETS, FUNCTIONS, SIZES, LAYOUT, ACCENTS)
    return name == "begin" or any(name in group for group in groups) or symbol(name) is not None
