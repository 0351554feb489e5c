"""Writes fractions, powers and rows on a line, with the brackets that keep their meaning."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

_RAISED = dict(
    zip(
        "0123456789+-−=()abcdefghijklmnoprstuvwxyzT⊤",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀᵀ",
        strict=True,
    )
) | {"∘": "°", "°": "°", "′": "′", "*": "*", "†": "†"}
_LOWERED = dict(
    zip("0123456789+-−=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True)
)
_POWERS = {small for char, small in _RAISED.items() if char.isalnum()}
_SCRIPTS = re.escape("".join([*_RAISED.values(), *_LOWERED.values()]).replace("*", ""))
_MARKS = rf"[{_SCRIPTS}'!\u0300-\u036f\u20d7]"
_NUMBER = r"\d++(?:[.,\u202f]\d++)*+"
# These match a text in which each outer pair of brackets has become "#".
_FACTOR = re.compile(
    rf"[√∛∜]?(?:{_NUMBER}|[d∂Δ]?[^\W\d_]|[а-яёА-ЯЁ]++|#|∞)"
    rf"(?:{_MARKS}|[_^](?:#|[^\W_]++))*+"
)
_PRODUCT = re.compile(rf"[-−]?(?:[\w#√∛∜∂∞%$^]|{_MARKS}|(?<=\d)[.,\u202f](?=\d))++")
_RELATION = "=<>≤≥≠≈≡⇒→"
_ONE_LINE_CHARS = 30


@dataclass(frozen=True, slots=True)
class Atom:
    text: str
    kind: Literal["plain", "fraction", "root", "name", "script", "open_script", "words"] = "plain"
    """A name is a function's, such as sin. An open script, such as _max, has no visible end."""


def joined(atoms: list[Atom]) -> str:
    pieces: list[str] = []
    visible = [index for index, atom in enumerate(atoms) if atom.text.strip()]
    after = dict(pairwise(visible))
    before = {right: left for left, right in after.items()}
    needs_gap = False
    for index, atom in enumerate(atoms):
        text = atom.text
        if atom.kind in ("fraction", "root"):
            previous = atoms[before[index]] if index in before else Atom("")
            text = _set_apart(previous, atom, atoms[after[index]] if index in after else Atom(""))
        if atom.kind.endswith("script"):
            needs_gap |= atom.kind == "open_script"
            if pieces and pieces[-1][-1] in _POWERS and text[:1] in _POWERS:
                text = f"^{text}"  # a power of a power
        elif text:
            follows_letter = bool(pieces) and pieces[-1][-1].isalpha()
            if (needs_gap and _starts_factor(text)) or (atom.kind == "name" and follows_letter):
                text = f" {text}"
            needs_gap = atom.kind == "name"
        if text:
            pieces.append(text)
    return re.sub(" {2,}", " ", "".join(pieces))


def _starts_factor(text: str) -> bool:
    return text[:1].isalnum() or text.startswith(("√", "∛", "∜", "∂", "∑", "∏", "∫", "\\"))


def _set_apart(before: Atom, atom: Atom, after: Atom) -> str:
    """The fraction or root, in brackets if a neighbour would otherwise join it."""
    text, last = atom.text, before.text[-1:]
    is_followed = after.kind.endswith("script") or after.text.startswith("!")
    if after.kind != "words":
        is_followed |= _starts_factor(after.text)
    if atom.kind == "root":
        if is_followed and (after.kind.endswith("script") or not text.endswith(")")):
            return f"({text})"
        return f"·{text}" if last.isalnum() and text[0] not in "√∛∜" else text
    is_followed |= after.text.startswith(("(", "[", "|", "/", "÷"))
    is_mixed = before.text.isdecimal() and re.fullmatch(r"\d+/\d+", text)
    if is_mixed and not is_followed:
        return f" {text}"
    is_preceded = before.kind != "words" and (last.isalnum() or last in ("/", "÷", ":", ")", "!"))
    if is_followed or is_preceded:
        return f"({text})"
    return f"{' ' if before.kind == 'words' else ''}{text}{' ' if after.kind == 'words' else ''}"


def fraction(top: str, bottom: str) -> Atom:
    top = top if _PRODUCT.fullmatch(_outline(top)) or not top else f"({top})"
    return Atom(f"{top}/{_factor(bottom)}", "fraction")


def root(degree: str, content: str) -> Atom:
    sign = {"": "√", "2": "√", "3": "∛", "4": "∜"}.get(degree)
    if sign is None and (raised := script("^", degree)).kind == "script" and raised.text[0] != "^":
        sign = f"{raised.text}√"
    if sign is None:
        return Atom(f"{_factor(content)}^(1/{_factor(degree)})", "root")
    is_bare = re.fullmatch(rf"{_NUMBER}|\w|#", _outline(content))
    return Atom(sign + (content if is_bare else f"({content})"), "root")


def script(sign: str, content: str) -> Atom:
    small, tight = _RAISED if sign == "^" else _LOWERED, content.replace(" ", "")
    is_phrase = re.search(r"\w \w", content)
    if not is_phrase and all(char in small for char in tight):
        return Atom("".join(small[char] for char in tight), "script")
    if len(content) == 1 or (sign == "_" and re.fullmatch(rf"[^\W_{_SCRIPTS}]+", content)):
        return Atom(sign + content, "open_script")
    return Atom(sign + (content if _outline(content) == "#" else f"({content})"), "script")


def _factor(text: str) -> str:
    return text if _FACTOR.fullmatch(_outline(text)) or not text else f"({text})"


def _outline(text: str) -> str:
    outline, depth = [], 0
    for char in text:
        if not depth:
            outline.append("#" if char in "([" else char)
        depth = max(depth + (char in "([") - (char in ")]"), 0)
    return re.sub(r"\|[^|]++\|", "#", "".join(outline))


def table(environment: str, rows: list[list[str]], is_display: bool) -> str:
    """The rows of an environment. Only a displayed formula may take several lines."""
    if "matrix" in environment or "array" in environment:
        lines = [_cells(row) for row in rows]
        brackets = {"p": "()", "b": "[]", "B": "{}", "v": "||", "V": "‖‖"}.get(
            environment[0], "[]" if environment == "matrix" else ""
        )
        is_long = is_display and sum(map(len, lines)) > _ONE_LINE_CHARS
        return brackets[:1] + (";\n" if is_long else "; ").join(lines) + brackets[1:]
    if "cases" not in environment:
        return ("\n" if is_display else "; ").join(" ".join(filter(None, row)) for row in rows)
    lines = [_cells([cell for cell in row if cell]) for row in rows]
    if not is_display or len(lines) < 2:
        return "{" + "; ".join(lines) + "}"
    brace = ["⎧", *["⎨"] * (len(lines) - 2), "⎩"]
    return "".join(f"\n{part} {line}" for part, line in zip(brace, lines, strict=True)) + "\n"


def _cells(row: list[str]) -> str:
    text = row[0]
    for cell in row[1:]:
        goes_on = text.endswith((*_RELATION, ",", ":")) or cell.startswith(tuple(_RELATION))
        text += f" {cell}" if goes_on else f", {cell}"
    return text
