"""Writes a query for a person to read: the file's own titles, and words to translate. Pure."""

import re
from collections.abc import Mapping

from sqlglot import exp

WORDS = (
    *("sum", "avg", "count", "min", "max", "median", "year", "month", "day", "weekday", "hour"),
    *("where", "and", "or", "not", "between", "in", "like", "is null", "distinct", "having"),
    *("group by", "order by", "desc", "limit", "quarter", "abs", "count(*)", "*"),
)
"""A gist has `{key}` in the place of each, with `key_of` that word."""
_TOKEN = re.compile(
    r"'(?:[^']|'')*'|COUNT\(\*\)|(?<=SELECT )\*|IS NULL|(?:GROUP|ORDER) BY|SELECT | ASC\b"
    r"| NULLS \w+|\w+|[{}]"
)
_MAX_CHARS = 400


def key_of(word: str) -> str:
    return {"*": "rows", "count(*)": "row_count"}.get(word, word.replace(" ", "_"))


def gist(query: exp.Expr, titles: Mapping[str, str]) -> str:
    """`titles` has the title of each column, by its name in the query."""
    written, length = [], 0
    text, position = _trimmed(query).sql(), 0
    for token in _TOKEN.finditer(text):
        written += [text[position : token.start()], _worded(token[0], titles)]
        position = token.end()
        if (length := length + len(written[-2]) + len(written[-1])) > _MAX_CHARS:
            return "".join(written[:-1]) + "…"
    return "".join(written) + text[position:]


def _trimmed(query: exp.Expr) -> exp.Expr:
    """Without the name of its only table, and without aliases."""
    query = query.copy()
    aliases = {each.alias: each.this for each in query.find_all(exp.Alias)}
    for each in [*query.find_all(exp.Column)]:
        if each.name in aliases and each.find_ancestor(exp.Order, exp.Group, exp.Having):
            each.replace(aliases[each.name].copy())
    for alias in [*query.find_all(exp.Alias)]:
        alias.replace(alias.this)
    if len({table.name for table in query.find_all(exp.Table)}) == 1:
        for source in [*query.find_all(exp.From)]:
            if isinstance(source.this, exp.Table):
                source.pop()
    return query


def _worded(token: str, titles: Mapping[str, str]) -> str:
    if token.startswith(("SELECT ", " ")):
        return ""
    if token.startswith("'"):
        token = "«" + token[1:-1].replace("''", "'").strip("%") + "»"
    elif token in titles:
        token = titles[token]
    elif token.lower() in WORDS:
        return f"{{{key_of(token.lower())}}}"
    return token.replace("{", "{{").replace("}", "}}")
