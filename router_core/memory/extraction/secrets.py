"""Recognises a message that may hold a secret. It errs towards yes: a fact can be said again."""

import re

from router_core.text.words import normalise

_NAMED = re.compile(
    r"pass[ -]?(?:word|phrase|code|wd|key)|\b(?:pwd?|pin(?:-?code)?|token|secret|cv[vc]|ssn|psk"
    r"|iban|2fa|t?otp|creds|credentials?|mnemonic|combination(?! of| boiler))\b"
    r"|\b(?:seed|recovery|backup|security|code|safe) ?(?:phrase|words?|codes?|answer)\b"
    r"|(?:api|private|ssh|licen[cs]e|recovery|access|wi-?fi|wpa\d?|encryption|product)[ _-]key"
    r"|(?<!zip )(?<!post )(?<!postal )\b(?:code|pass|log-?in)(?:'s| is|:)"
    r"|\blog ?in .{0,80}with|maiden name"
    r"|(?:card|passport|account|security) (?:number|code)|\b(?:ghp|gho|github_pat|glpat|xox\w)[_-]"
    r"|парол|\bпин(?:-?код\w*|а|ом)?\b|\bпасс?(?:ворд\w*|а|ом)?\b|токен|секрет(?!ар)|снилс|\bинн\b"
    r"|\bкод\w{0,2} (?:от|домофон|сейф|сигнал|доступ|восстанов)|\bкред(?:ы|ов|ами)\b|\bучетк"
    r"|номер (?:карты|паспорта|счета)|(?:кодов|контрольн)\w{2,3} (?:слов|фраз)|девичья фамилия"
    r"|(?:сид|seed|мнемоническ\w{1,9})[ -]фраз|(?:фраз|слов)\w{1,2} (?:для )?восстановлен"
    r"|\bключ\w{0,2} (?:от |для |к )?(?:api|апи|ssh|wi-?fi|вай-?фа|сети|шифрован|доступ|активац)"
    r"|(?:\d[ -]?){13}|://[^\s/:]{1,64}:[^\s/@]{1,64}@|(?<![\w/])(?:admin|root) ?[:/] ?[^\s/]"
)
# These have everyday senses too ("the spare key", "I code in Go"), so they need a value nearby.
_NEEDS_A_VALUE = re.compile(
    r"(?<!zip )(?<!post )(?<!postal )(?<!area )(?<!error )(?<!exit )(?<!vs )\bcodes?\b"
    r"|\b(?:keys?|pass|pat|log-?in|sign in|passport|safe|(?:pad|un)?lock(?:s|er|box)?|keypad|combo"
    r"|intercom|opens with|код(?:а|ы|ом|у)?(?! ошибки| на [a-z])"
    r"|ключ(?:а|и|ом)?|логин\w*|паспорт\w*|шифр\w?"
    r"|сейф\w*|замо?к\w{0,2}|домофон\w*|открывается)\b"
)
_VALUE = re.compile(r"\d{3}|\d[ -]\d\d?[ -]\d|[^\W\d]\d+[^\W\d]|[^\W\d]{4}\d")
_REACH = 40
_SYMBOL_INSIDE = re.compile(r"\w\d\w{0,30}[!@$%*]\w|[!@$%*]\d\w")
_UNBROKEN = re.compile(r"[^\s/.]{18,}")


def holds_a_secret(message: str) -> bool:
    text = normalise(message).replace("’", "'")
    if _NAMED.search(text) or _SYMBOL_INSIDE.search(text):
        return True
    if any(re.search(r"\d", run) and re.search("[a-z]", run) for run in _UNBROKEN.findall(text)):
        return True
    return any(
        _VALUE.search(text, max(0, word.start() - _REACH), word.end() + _REACH)
        for word in _NEEDS_A_VALUE.finditer(text)
    )
