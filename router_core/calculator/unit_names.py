"""Translates what people write for a unit, in Russian or English, into a name that Pint knows."""

import re

CURRENCIES = {
    "USD": r"\$|usd|dollars?|доллар\w*",
    "EUR": r"€|eur|euros?|евро",
    "RUB": r"₽|rub|ro?ubles?|р|руб|рубл\w+",
    "GBP": r"£|gbp",
    "yen_or_yuan": r"¥",
    "CNY": r"cny|yuan|юан\w+",
    "JPY": r"jpy|yen|иен\w*",
    "KZT": r"kzt|тенге",
    **{code: code.lower() for code in ("CHF", "CAD", "AUD", "INR", "UAH", "BYN", "BTC", "USDT")},
}
_PREFIXES = {
    "k": "k|kilo|к|кило",
    "M": "m|mega|м|мега",
    "G": "g|giga|г|гига",
    "T": "t|tera|т|тера",
    "P": "p|peta|п|пета",
    "Ki": "ki|kibi|ки|киби",
    "Mi": "mi|mebi|ми|меби",
    "Gi": "gi|gibi|ги|гиби",
    "Ti": "ti|tebi|ти|теби",
    "Pi": "pi|pebi|пи|пеби",
    "": "",
}
_ENDING = "(?:а|у|е|ы|и|ов|ах)?"
_AFTER_A_PREFIX = {
    "B": f"b|bytes?|б|байт{_ENDING}",
    "bit": f"bits?|бит{_ENDING}",
    "bps": "bps",
    "Hz": f"hz|гц|герц{_ENDING}",
}
# Pint's name for it, and what people write, in any case.
_NAMES = {
    "°C": r"°?c|°с|°?celsius|°?цельси\w+",
    "°F": r"°?f|°?fahrenheit|°?фаренгейт\w*",
    "K": f"кельвин{_ENDING}",
    "deg": f"°|градус{_ENDING}",
    "mm": f"мм|миллиметр{_ENDING}",
    "cm": f"см|сантиметр{_ENDING}",
    "m": f"м|метр{_ENDING}",
    "km": f"км|километр{_ENDING}",
    "inch": f"дюйм{_ENDING}",
    "ft": f"фут{_ENDING}",
    "yard": f"ярд{_ENDING}",
    "miles": "мил[ьяиюе]|милях",
    "ha": f"га|гектар{_ENDING}",
    "acre": f"акр{_ENDING}",
    "mg": f"мг|миллиграмм{_ENDING}",
    "g": f"г|гр|грамм{_ENDING}",
    "kg": f"кг|килограмм{_ENDING}",
    "tonne": f"т|тонн{_ENDING}",
    "lb": f"фунт{_ENDING}",
    "oz": "унци[яийю]|унциях",
    "ml": f"мл|миллилитр{_ENDING}",
    "L": f"л|литр{_ENDING}",
    "gallon": f"галлон{_ENDING}",
    "ms": f"мс|миллисекунд{_ENDING}",
    "s": f"с|сек|секунд{_ENDING}",
    "min": f"мин|минут{_ENDING}",
    "h": f"ч|час{_ENDING}",
    "days": "день|дн|дн[яи]|дней|днях|сут|сутки|суток|сутках",
    "weeks": "нед|недел[ьяиюе]|неделях",
    "months": "mo|мес|месяц(?:а|ы|ев|ах)?",
    "years": f"y|год{_ENDING}|лет",
    "kph": "kmh",
    "knot": "уз(?:ел|ла|лы|лов|лах)",
    "W": f"w|вт|ватт{_ENDING}",
    "kW": f"kw|квт|киловатт{_ENDING}",
    "Wh": "wh|втч",
    "kWh": "kwh|квтч",
    "mAh": "mah|мач",
    "Ah": "ah|ач",
    "V": f"v|в|вольт{_ENDING}",
    "A": f"a|а|ампер{_ENDING}",
    "mA": "ма",
    "ohm": "ом",
    "J": "дж|джоул[ьяи]|джоул(?:ей|ях)",
    "kJ": "кдж",
    "cal": "кал",
    "kcal": "ккал",
    "Pa": "па",
    "kPa": "кпа",
    "bar": f"бар{_ENDING}",
    "atm": f"атм|атмосфер{_ENDING}",
}
_BY_CASE = {"МВт": "MW", "мВт": "mW", "МВтч": "MWh", "кВ": "kV", "мВ": "mV", "К": "K", "С": "°C"}


def unit_name(word: str, notes: list[str]) -> str:
    """Returns the word itself if no table has it."""
    known = _first(CURRENCIES, word.lower()) or _BY_CASE.get(word) or _data_unit(word, notes)
    return known or _first(_NAMES, word.lower()) or word


def _first(patterns: dict[str, str], word: str) -> str | None:
    return next((name for name, pattern in patterns.items() if re.fullmatch(pattern, word)), None)


def _data_unit(word: str, notes: list[str]) -> str | None:
    """Nobody means a millibit: "mb" is MB. Only a capital before a small b, "Mb", means bits."""
    for unit, pattern in _AFTER_A_PREFIX.items():
        found = re.fullmatch(f"(.*?)(?:{pattern})", word.lower())
        if not found or (prefix := _first(_PREFIXES, found[1])) is None:
            continue
        if re.fullmatch("[KMGTP]i?b", word):
            notes.append(f"{word} was read as {prefix}bit; for bytes write {prefix}B.")
            return f"{prefix}bit"
        if re.fullmatch("[kmgtp]?b|[кмгтКМГТ]б", word):
            notes.append(f"{word} was read as {prefix}B; for bits write {prefix}bit.")
        return prefix + ("Bps" if word.endswith("Bps") else unit)
    return None
