"""Finds every regular expression in the source, with the method by which it is used."""

import ast
import importlib
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
_PACKAGES = ("bot", "router_core")
# Where the flags stand among the arguments of each function of `re`.
_FLAGS_AT = {
    "compile": 1,
    "match": 2,
    "fullmatch": 2,
    "search": 2,
    "findall": 2,
    "finditer": 2,
    "split": 3,
    "sub": 4,
    "subn": 4,
}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_COMPREHENSIONS = (ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)


@dataclass(frozen=True)
class Use:
    where: str
    pattern: "re.Pattern[Any] | None"
    """None if the source does not tell what the pattern is."""
    method: str


def source_files() -> list[Path]:
    return sorted(file for package in _PACKAGES for file in (ROOT / package).rglob("*.py"))


def uses_in(files: Iterable[Path]) -> list[Use]:
    """A compiled pattern that is not seen in use counts as searched for, which costs the most."""
    found: list[Use] = []
    for file in files:
        text = file.read_text(encoding="utf-8")
        if any(f".{method}" in text for method in _FLAGS_AT):
            name = file.relative_to(ROOT)
            module = ".".join(name.with_suffix("").parts).removesuffix(".__init__")
            found += Source(str(name), text, vars(importlib.import_module(module))).uses()
    used = {use.pattern for use in found if use.method != "compile"}
    distinct = {
        (use.pattern or use.where, use.method): use
        for use in reversed(found)
        if use.method != "compile" or use.pattern is None or use.pattern not in used
    }
    return list(reversed(distinct.values()))


class Source:
    """Works out the values of a module's expressions from its globals, loops and calls."""

    def __init__(self, name: str, text: str, namespace: dict[str, Any]) -> None:
        self._name, self._namespace = name, namespace
        self._tree = _WithoutEscapes().visit(ast.parse(text))
        self._parents = {
            child: node for node in ast.walk(self._tree) for child in ast.iter_child_nodes(node)
        }
        self._evaluating: set[ast.expr] = set()

    def uses(self) -> Iterator[Use]:
        for node in ast.walk(self._tree):
            if not (isinstance(node, ast.Attribute) and node.attr in _FLAGS_AT):
                continue
            where, call = f"{self._name}:{node.lineno}", self._parents[node]
            if ast.unparse(node.value) != "re":
                patterns = [
                    each for each in self._values(node.value) if isinstance(each, re.Pattern)
                ]
            elif isinstance(call, ast.Call) and call.func is node:
                patterns = self._compiled(call, _FLAGS_AT[node.attr])
            else:
                patterns = []
            yield from (Use(where, pattern, node.attr) for pattern in patterns)
            if not patterns and ast.unparse(node.value) == "re":
                yield Use(where, None, node.attr)

    def _compiled(self, call: ast.Call, flags_at: int) -> list[re.Pattern[Any]]:
        given = [*call.args[flags_at:], *(k.value for k in call.keywords if k.arg == "flags")]
        flags = self._values(given[0]) if given else [0]
        return [re.compile(text, flag) for text in self._values(call.args[0]) for flag in flags]

    def _values(self, node: ast.expr) -> list[Any]:
        """Every value that it is known to take. Only constants and patterns are evaluated."""
        if isinstance(node, ast.IfExp):
            return self._values(node.body) + self._values(node.orelse)
        if isinstance(node, ast.Subscript):
            tables = self._values(node.value)
            rows = [each.values() if isinstance(each, dict) else each for each in tables]
            return [value for row in rows if not isinstance(row, str) for value in row]
        if node in self._evaluating or not all(map(_is_harmless, ast.walk(node))):
            return []
        self._evaluating.add(node)
        names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
        own = {each.id for each in names if isinstance(each.ctx, ast.Store)}
        bound = {each.id: self._bound(each.id, node) for each in names if each.id not in own}
        self._evaluating.remove(node)
        local = {name: values for name, values in bound.items() if values is not None}
        code = compile(ast.fix_missing_locations(ast.Expression(node)), self._name, "eval")
        return [
            eval(code, self._namespace | dict(zip(local, values, strict=True)))
            for values in itertools.product(*local.values())
        ]

    def _bound(self, name: str, node: ast.AST) -> list[Any] | None:
        """The values of a local variable; None for a global."""
        while scope := self._parents.get(node):
            if isinstance(scope, _FUNCTIONS):
                parameters = [
                    each.arg for each in ast.walk(scope.args) if isinstance(each, ast.arg)
                ]
                if name in parameters:
                    return self._arguments(scope.name, parameters.index(name))
            if isinstance(scope, (*_FUNCTIONS, *_COMPREHENSIONS, ast.Lambda)):
                within = scope.generators if isinstance(scope, _COMPREHENSIONS) else ast.walk(scope)
                found = [self._assigned(name, each) for each in within]
                if any(each is not None for each in found):
                    return [value for each in found for value in each or ()]
                if _binds(scope, name):
                    return []
            node = scope
        return None

    def _assigned(self, name: str, node: ast.AST) -> list[Any] | None:
        match node:
            case ast.Assign([target], value) if _binds(target, name):
                values = self._values(value)
            case ast.For(target, items) | ast.comprehension(target, items) if _binds(target, name):
                values = [item for each in self._values(items) for item in each]
            case _:
                return None
        return [part for value in values for part in _unpacked(target, value, name)]

    def _arguments(self, function: str, position: int) -> list[Any]:
        return [
            value
            for node in ast.walk(self._tree)
            if isinstance(node, ast.Call) and ast.unparse(node.func) == function
            for argument in node.args[position : position + 1]
            for value in self._values(argument)
        ]


class _WithoutEscapes(ast.NodeTransformer):
    """Whatever is escaped is literal text, so any word can stand for it."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if ast.unparse(node.func) == "re.escape":
            return ast.Constant("name")
        if ast.unparse(node).startswith("map(re.escape,"):
            return ast.Tuple([ast.Constant("two"), ast.Constant("names")], ast.Load())
        return self.generic_visit(node)


def _is_harmless(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        called = ast.unparse(node.func).rpartition(".")[2]
        return called in ("compile", "join", "items", "values", "replace", "enumerate", "format")
    return not isinstance(node, ast.Await | ast.NamedExpr)


def _binds(node: ast.AST, name: str) -> bool:
    return any(
        (isinstance(each, ast.Name) and each.id == name and isinstance(each.ctx, ast.Store))
        or (isinstance(each, ast.arg) and each.arg == name)
        or (isinstance(each, ast.MatchAs | ast.ExceptHandler) and each.name == name)
        for each in ast.walk(node)
    )


def _unpacked(target: ast.expr, value: Any, name: str) -> Iterator[Any]:
    if isinstance(target, ast.Tuple):
        for each, part in zip(target.elts, value, strict=False):
            yield from _unpacked(each, part, name)
    elif _binds(target, name):
        yield value
