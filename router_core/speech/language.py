"""Which language to transcribe in. Pure."""

from collections.abc import Mapping

_TAKEN_FOR_RUSSIAN = {"be", "bg", "bs", "cs", "hr", "kk", "mk", "pl", "sk", "sl", "sr", "uk"}
_SURE = 0.8
_ENOUGH_SECONDS = 5
_HINT_WEIGHT = 2


def choose_language(odds: Mapping[str, float], seconds: float, hint: str | None) -> str:
    """Whisper guesses badly from a few words, so an unexpected language has to be beyond doubt."""
    best = max(odds, key=odds.__getitem__)
    hinted = (hint or "").lower().partition("-")[0]
    expected = {code: odds[code] for code in ("en", "ru", hinted) if code in odds}
    is_doubtful = best in _TAKEN_FOR_RUSSIAN - {hinted} and seconds < _ENOUGH_SECONDS
    if odds[best] >= _SURE and not is_doubtful:
        return best
    expected["ru"] += sum(odds.get(code, 0) for code in _TAKEN_FOR_RUSSIAN - {hinted})
    return max(expected, key=lambda code: expected[code] * (_HINT_WEIGHT if code == hinted else 1))
