"""Tells a page that stands in the place of the one that was asked for, by its markup. Pure."""

import re

from selectolax.lexbor import LexborHTMLParser

_ARTICLE_CHARS, _NOTE_CHARS = 700, 300
"""A page with more text is taken for itself, whatever forms and scripts it has."""
_TEASER_CHARS = 1500
_SHELL_CHARS = 200
_CHALLENGE = re.compile(
    r"(?i)captcha|_cf_chl|cf-browser-verification|turnstile|ddos-guard|anubis_challenge|_incapsula"
)
_PAYWALL = re.compile(r'(?i)"isAccessibleForFree"\s{0,9}:\s{0,9}"?false')


def wall_in(html: str, article: str, *, is_dated: bool) -> str | None:
    """The key of the text that names the wall, if there is one."""
    if len(article) < _TEASER_CHARS and _PAYWALL.search(html):
        return "web.login"
    if len(article) >= (_NOTE_CHARS if is_dated else _ARTICLE_CHARS):
        return None
    tree = LexborHTMLParser(html)
    has_scripts = bool(tree.css_first("script"))
    tree.strip_tags(["nav", "header", "footer", "aside"])
    if tree.css_first("input[type=password i], input[autocomplete*=username]"):
        return "web.login"
    # A site may load a captcha on every page, or have one in its contact form.
    for node in tree.css("script[src], form:has(textarea), form:has(input[type=email])"):
        node.decompose(recursive=False)
    if _CHALLENGE.search(tree.html or ""):
        return "web.bot_check"
    tree.strip_tags(["script", "style", "noscript", "template", "a", "button"])
    shown = " ".join(tree.body.text(separator=" ").split()) if tree.body else ""
    has_prose = any(node.text().strip() for node in tree.css("p, td, li, pre"))
    is_empty = len(shown) < _SHELL_CHARS and (not has_prose or "javascript" in shown.lower())
    return "web.script_shell" if has_scripts and is_empty else None
