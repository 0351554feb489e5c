"""Russian and English text as searchable terms."""

import re
from functools import lru_cache

import Stemmer

from router_core.text.unicode import composed

_WORD = re.compile(r"[^\W\d_]+|\d+(?:[.:]\d+)*")
# One call of a pattern keeps the GIL, so a long text is read in pieces that end between words.
_PIECE = re.compile(r".{1,10000}[\w.:\u0300-\u036f]{0,200}", re.DOTALL)
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_CYRILLIC = re.compile("[а-яёА-ЯЁ]")
_LATIN_LETTERS = "a b v g d e zh z i i k l m n o p r s t u f h c ch sh sh ' y ' e yu ya"
_TO_LATIN = str.maketrans(
    dict(zip("абвгдежзийклмнопрстуфхцчшщъыьэюя", _LATIN_LETTERS.split(), strict=True))
)
# Without the stemmers' own caches, which take longer to purge than a word takes to stem.
_RUSSIAN, _ENGLISH = Stemmer.Stemmer("russian", 0), Stemmer.Stemmer("english", 0)

CACHED_WORDS = 4000
"""For a cache of a message's words. Rarer words take microseconds to read again."""
CACHED_INDEX_WORDS = 20_000
"""For a cache of the words of search indexes, which are read by the thousand."""

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """
    а без бы был была были было быть в вам вас ваш ведь весь во вообще вот все всего всех вы где да
    давай даже для до его ее ей ему если есть еще ж же за зачем здесь и из или им их к как какая
    какие каким каких какого какое какой каком какую ко когда кто куда ли либо меня мне мной мое
    моего моей моем моему мои моих мой моя мою можно можешь мы на над надо нам нас наш наша наше
    нашего нашей нашем наши не него нее нет ни них но ну нужно о об он она они оно от откуда очень
    по под пожалуйста после почему при про раз с сам себе себя сейчас сколько со так такая такое
    такой там тебе тебя то тоже только тут ты у уже хочу чего чем через что чтобы эта эти это этого
    этой этом этот эту я скажи подскажи расскажи напомни помнишь знаешь стоит стоят
    a about after again all also am an and any are as at be been before but by can could d did do
    does doing don for from had has have he her here him his how i if in into is it its just know ll
    m many me much my no not now of on or our please re remember remind s she should so some t tell
    than that the their them then there these they this those to too us ve very was we were what
    when where which who whom whose why will with would you your
        """,
    )
)


def has_cyrillic(text: str) -> bool:
    return _CYRILLIC.search(text) is not None


def in_latin(word: str) -> str:
    return word.translate(_TO_LATIN)


def with_decimal_points(text: str) -> str:
    return _DECIMAL_COMMA.sub(".", text)


def storable(text: str) -> str:
    """Replaces lone surrogates, which JSON can spell and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


_GAP = re.compile(r"(?<=[.!?…])\s+|\n")
# The first kind stands before a name or a number; the second may also end a sentence.
_ABBREVIATION = re.compile(
    r"(?<![\w.'’/-])(?:(?P<leads>(?i:st|dr|mrs?|ms|prof|mt|ft|vs|e\.g|i\.e|approx|apt|ул|пр|просп"
    r"|пер|наб|пл|пос|дер|обл|кв|корп|стр|св|проф|тел|напр|т\. ?[екн])|(?<!\d )(?:г|д|с|п|им))"
    r"|(?P<initials>(?:[A-ZА-ЯЁ]\.){0,2}[A-ZА-ЯЁ])|(?i:etc|[ap]\.m|jr|sr|inc|ltd|ave|rd|гг?|руб|тыс"
    r"|млн|мин|шт|др|т(?:\.[дп])?))\.\Z"
)
_LETTERED = re.compile(
    r"(?i:vitamin|type|plan|group|size|drive|витамин\w{0,3}|групп\w|план|диск\w?) \Z"
)


def sentences(text: str) -> list[str]:
    found, start = [], 0
    for gap in _GAP.finditer(text):
        before = text[max(0, gap.start() - 24) : gap.start()]
        after = text[gap.end() : gap.end() + 24]
        if "\n" in gap[0] or not _goes_on(before, after):
            found.append(text[start : gap.start()])
            start = gap.end()
    return [sentence.strip() for sentence in (*found, text[start:]) if sentence.strip()]


def _goes_on(before: str, after: str) -> bool:
    """Whether the full stop between them only closes an abbreviation or an initial."""
    if not (short := _ABBREVIATION.search(before)):
        return False
    if short["initials"] and _LETTERED.search(before[: short.start()]):
        return False
    if not after[:1].isupper():
        return True
    # "Baker St. My sister…" is two sentences, and "St. Petersburg" is not.
    is_name = after[1:2] == "." or STOP_WORDS.isdisjoint(words(after)[:1])
    return is_name and bool(short["leads"] or short["initials"])


def ends(text: str, chars: int = 6000) -> str:
    """Cuts the middle out of a long text: a request stands before a paste or after it."""
    return text if len(text) <= chars else f"{text[: chars // 2]}\n{text[-chars // 2 :]}"


def normalise(text: str) -> str:
    # These two ligatures are whole phrases, and would make a text up to 18 times as long.
    text = storable(text).replace("\ufdfa", " ").replace("\ufdfb", " ")
    return composed(text, "NFKC").casefold().replace("ё", "е")


def words(text: str) -> list[str]:
    """Splits letters from numbers, so "GTX1080" is two words. An address stays whole."""
    return _WORD.findall(normalise(text))


def stem(word: str) -> str:
    """Numbers are returned as they are: they seldom repeat, and would crowd the cache."""
    return word if word.isdigit() else _stem(word)


@lru_cache(maxsize=CACHED_INDEX_WORDS)
def _stem(word: str) -> str:
    return str((_RUSSIAN if has_cyrillic(word) else _ENGLISH).stemWord(word))


def terms(text: str) -> list[str]:
    """Returns the distinct stems that carry the text's meaning."""
    found = (word for piece in _PIECE.findall(text) for word in words(piece))
    return list(dict.fromkeys(stem(word) for word in found if word not in STOP_WORDS))


def index_text(text: str) -> str:
    return " ".join(terms(text))


def fingerprint(text: str) -> str:
    """Equal for two facts that differ only in spacing, a first capital or a final full stop.

    Case elsewhere counts, because it does in paths and passwords.
    """
    text = " ".join(text.split()).rstrip(".").replace("ё", "е")
    return text[:1].lower() + text[1:]
