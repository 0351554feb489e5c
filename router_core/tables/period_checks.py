"""Holds a query to the period that its question names. Pure."""

import re
from collections.abc import Mapping, Sequence

from sqlglot import exp

from router_core.tables.comparisons import compared_literals
from router_core.text.words import terms
from router_core.types.tables import Column, Hint

_LIMITS = {
    "year": re.compile(r"(?i)\byear\(|'\d{4}|'now'|current_"),
    "months": re.compile(r"(?i)\b(?:month|quarter)\(|\d{4}-\d\d|%m|'now'|current_"),
}


def keep_to_the_year(query: exp.Query, hints: Sequence[Hint]) -> None:
    """The question's one year limits both sides of a share, and "last year" is that year alone."""
    years = [hint for hint in hints if hint.limits == "year"]
    uses = [each.parent for each in query.find_all(exp.Year) if compared_literals(each.parent)]
    if len(years) != 1 or len(uses) != 1 or not isinstance(query, exp.Select) or not uses[0]:
        return
    use, named = uses[0], exp.condition(years[0].sql)
    if named.expression not in compared_literals(use) and not years[0].said.isdigit():
        use = use.replace(named)
    is_one_of_several = isinstance(use.parent, exp.And) and use.find_ancestor(exp.Filter)
    if use == named and is_one_of_several and query.find(exp.Div):
        query.where(named.copy(), copy=False)


def complete_period(query: exp.Query, hints: Sequence[Hint], columns: Mapping[str, Column]) -> None:
    """Adds the question's one year to a query that has only its months, or the reverse."""
    sql, selects = query.sql(), [*query.find_all(exp.Select)]
    missing = [kind for kind, sign in _LIMITS.items() if not sign.search(sql)]
    if len(missing) != 1 or len(selects) != 1:
        return
    # "Spring" may be a product's name, which the query then has.
    values = {stem for each in query.find_all(exp.Literal) for stem in terms(each.name)}
    named = {h.sql for h in hints if h.limits == missing[0] and values.isdisjoint(terms(h.said))}
    if len(named) == 1:
        condition = exp.condition(named.pop())
        if all(each.name in columns for each in condition.find_all(exp.Column)):
            selects[0].where(condition, copy=False)
