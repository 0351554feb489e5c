"""Keeps the parts of a message in which its author states something about their own life.

It runs before the model, so that most messages cost no call, and a model is never shown a log,
a wish or a secret that it could take for a fact.
"""

import re
from collections.abc import Iterator

from router_core.memory.extraction.classifier import fact_probability
from router_core.memory.extraction.secrets import holds_a_secret
from router_core.text.addresses import LOOSE_IPV4
from router_core.text.rarity import is_ordinary
from router_core.text.thesaurus import kinds_of
from router_core.text.words import ends, normalise, sentences, terms

_MAX_CHARS = 1500
_MAX_CLAUSE_CHARS = 300
_WORTH_A_CALL = 0.1


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{pattern})(?!\w)")


# What follows these is somebody else's text, or make-believe.
_NOT_THE_AUTHORS = _words(
    r"translate|rewrite|rephrase|proofread|summari[sz]e|fix (?:the|my|this) (?:grammar|spelling)"
    r"|(?:make|put|turn|correct|shorten|improve|check) this|role-?play|pretend|let's play|act as"
    r"|imagine|suppose|hypothetically|fwd|fw|forwarded|(?:says?|said|wrote|writes|reads|listing"
    r"|review|message|text|email|quote|example|sentence)s? ?:|переведи\w*|перепиши\w*|исправь\w*"
    r"|перефразируй|сократи|давай (?:по|сы)?игра\w+|представь\w*|допустим|предположим|притворись"
    r"|(?:говорит|пишет|написала?|сказала?|отзыва?|письм[оа]|объявлени[яе]|цитата|пример) ?:"
    r"|i (?:am|be|'m) (?:a |an |the )?(?:\w+ )?(?:captain|pirate|king|queen|lord|wizard|dwarf|elf)"
    r"|(?:overheard|according to|your move|пишут|смс|сообщение|рекламе)"
    r"|(?:in|for) (?:this|the|my|our) (?:game|story|novel|scene|campaign|dream)|character|в игре"
)
_QUOTATION = re.compile(
    r"```.*?(?:```|\Z)|^>[^\n]*"
    # The look-ahead gives up after a few opening marks, so that each does not scan to the end.
    r"|[\"«“](?=(?:[^\"«“»”]*+[«“]){0,3}+[^\"«“»”]*+[\"»”])(?:[^\"»”\s]++\s++){3}[^\"»”]*+[\"»”]",
    re.DOTALL | re.MULTILINE,
)
_MACHINE_TEXT = re.compile(
    r"^\s*[$#]\s|\d\d:\d\d:\d\d|\w\[\d+\]|[{}]|\w\(|\s=\s|\w=\S|^\s{2,}\S|^\s*[\w.-]+:\s*\S*$"
    r"|^[\w.-]+: |\s>>?\s|\[(?:error|warn|emerg|info)|traceback|\w@[\w-]+:",
    re.IGNORECASE,
)
_HYPOTHETICAL = _words(
    r"if(?! that helps)|unless|would|i'd|we'd|wish|might|may(?! \d)(?<!\d may)(?<!in may)|maybe"
    r"|perhaps|hope|hoping|dream\w*|someday|one day|thinking (?:of|about)|considering|tempted|torn"
    r"|whether|plan(?:ning)? (?:to|on)|want(?:ed)?|wanna|going to|gonna|about to|will|i'll|we'll"
    r"|debating|toying|undecided|^(?:let's )?say|(?:i|we) (?:read|heard|gather|saw|could|should)"
    r"|apparently|lol|haha|jk|kidding|yeah (?:sure|right)|basically|если|бы|может|наверное"
    r"|возможно|мечта\w*|подумыва\w+|дума(?:ю|ем)|планиру\w+|собира(?:юсь|емся)|хо(?:чу|тим|тел\w*)"
    r"|когда-нибудь|(?:про)?читала?|слышала?|говорят|шучу|ага,? конечно"
    r"|almost|nearly|чуть не|то ли|узнала?|(?:тебе|вам) говорила?|\w+\)\)"
)
_TEMPORARY = _words(
    r"today|tonight|tomorrow|yesterday|this (?:morning|afternoon|evening|week|weekend)|right now"
    r"|last night|at the moment|for now|currently \w+ing|for the next|all day|again|just|keeps?"
    r" \w+ing|(?:i'm|im|i am|we're|we are) (?:\w+ )?(?:\w{3,}ing|at|on the|off|in (?:a|the|bed)"
    r"|out|tired|bored|hungry|late|sick|ill|stuck|done|back|so|sorry|not sure|confused)"
    r"|(?:is|are|'s) (?:still )?(?:down|\w{3,}ing(?! (?:on|a|an|\w+\d)))|(?:i|we) (?:need|feel"
    r"|forgot|lost|missed|tried|meant|asked|(?:have|'ve got) to)|(?:have|got) a (?:\w+ )?(?:cold"
    r"|headache|question|problem|fever|cough|hangover)|i've got to|won't|error|fail\w*|broken?"
    r"|while|till|until|since (?:lunch|breakfast|morning|\w+day|\d+ ?[ap]m)|been (?:off|down|out)"
    r"|(?:an|\d+|few|ten|five) (?:hours?|min\w*) (?:late|ago|left)|(?:i|we) \w+ (?:it|that|you)|you"
    r"|\d+ ?(?:%|percent)|stuck|(?<!right )now it's|сегодня|завтра|вчера"
    r"|сейчас|с утра|утром|вечером|пока|опять|снова|только что|надо"
    r"|нуж(?:ен|на|но|ны)|устала?|болит|заболела?|простыла?|злая|злой|еду|иду|сижу|жду|опаздыва\w+"
    r"|упала?|завис\w*|слома\w+|ошибк\w+|не (?:работает|запускается|грузится|могу)|кончил\w+"
)
_ASKS = re.compile(
    r"(?:(?:so|and|but|also|please|а|и|но|так что) )*(?:what|whats|which|who|when|where|why|how|is"
    r"|are|am|do|does|did|can|could|should|any|got any|write|give|tell|show|make|help|set|explain"
    r"|suggest|convert|draft|try|walk|skip|как\w*|что|кто|где|когда|почему|зачем|сколько|куда|чем"
    r"|можно|есть (?:ли|смысл)|стоит ли|\w+ ли|напиши\w*|подскажи\w*|помоги\w*|придумай\w*"
    r"|подбери\w*|сделай\w*|объясни\w*|посоветуй\w*|переделай\w*)\b"
)
_OWN = _words(
    r"i|im|my|me|we|our|mine|wife|husband|mum|mom|dad|family|twins|here|я|мы|мо[йяеию]|мо[еи]\w+"
    r"|меня|мне|нас|наш\w*|жен[аы]|мужа?|мам[аы]|пап[аы]|сына?|доч\w+|дома|живу|живем"
    r"|\w{3,}[ая](?:ю|ем)|\w*пользую\w*"
)
_OF_A_NAMED_THING = re.compile(
    r"(?:\w+ ){0,2}\w+ (?:now |also )?(?:has|runs|hosts|lives|sits|listens|uses|boots"
    r"|is (?:at|on))\b|(?:upgraded|moved|switched|replaced|been) |(?:у|на|в) \w+ "
    r"|\w+ (?:теперь|живет|работает|стоит)"
)
# Without the rest of the conversation, these say nothing.
_DANGLING = re.compile(
    r"(?:it|that|this|he|she|they|his|her|он[аои]?|его|это)\b|.*\b(?:had it|него|там|тогда)\b"
)
_HOUSEHOLD = _words(
    r"\w+'s (?:a|an|on)|the (?:\w+ )?(?:nas|server|router|rack|house|flat|ups|pool|switch|car"
    r"|laptop|printer|boiler|garden|garage)|pool|every (?:\w*day|night|morning|week|month|year)"
    rf"|{LOOSE_IPV4}|кажд\w+|в (?:доме|квартире)|на даче"
)
# An event is told in other verbs than a standing fact. Russian needs no verb for one.
_STATIVE_VERB = _words(
    r"is|are|am|im|\w+'(?:s|m|re|ve)|ive|has|have|had|born|been|never|always|every|only|don't"
    r"|doesn't|can'?t|(?:own|live|work|run|use|keep|drive|ride|take|speak|teach|play|eat|drink|like"
    r"|love|hate|prefer|wear|host|sit|listen|boot|call|come|go|goe|do|doe|hold|pay|rent|stud(?:y|ie)"
    r"|code|cycle|support|need|serve|handle|get|grow|share|sing|train|volunteer|commute|start|want)s?"
    r"|moved|upgraded|switched|replaced|retired|married|named|called|adopted|[а-я]+"
)
_PERMANENT = _words(
    r"always|never|every|only|allerg\w+|born|name|called|work|years|wife|husband|partner|son"
    r"|daughter|kids|children|don't|can't stand|prefer|keep|own|всегда|никогда|кажд\w+|не"
    r"|аллерги\w+|зовут|работа\w+|лет|жен[аы]|мужа?|сына?|доч\w+|дет\w+|люблю|у (?:меня|нас)"
    r"|spare|drawer|cupboard|shelf|backups?|запасн\w+|лежит|хранится"
    r"|(?:i'?m|i am|(?:i|we) have) an?|veg(?:etari)?an|вег(?:етари)?ан\w*"
    r"|я \w+(?:ец|ист|ер|ор|тель|ник|ач)(?:ка|ница)?$"
)
# "Freya, my youngest, is six" and "Being coeliac, I avoid it" lose their point without these.
_LEAD_IN = re.compile(
    r"[A-ZА-ЯЁ]\w+, (?:my |our|мо[йя]|наш)|(?i:being|as an?|будучи) [\w -]{3,40}, ..."
)
_CLAUSE_END = re.compile(
    r"[,;]\s+(?!(?:and|и)\s)|\s[-–]\s|,? (?:so|but|но|так что) ", re.IGNORECASE
)


def statements(message: str) -> list[str]:
    """The parts of the message that may state a lasting fact, exactly as they were written."""
    # A secret's name may be in one sentence and its value in the next.
    if holds_a_secret(ends(message)):
        return []
    if len(message) > _MAX_CHARS:  # a paste: its author speaks before it or after it
        first, last = message.partition("\n")[0], message.rpartition("\n")[2]
        message = "\n".join(line for line in (first, last) if len(line) < _MAX_CHARS)
    lines = _QUOTATION.sub("\n", message).split("\n")
    found: list[str] = []
    for sentence in sentences("\n".join(line for line in lines if not _is_machine_text(line))):
        if _NOT_THE_AUTHORS.search(_plain(sentence)) or _introduces_a_text(_plain(sentence)):
            break
        found += _stated(sentence)
    # What comes with a request is its background. A lone remark is more often a mood or a joke.
    asks = "?" in message or any(map(_ASKS.match, re.split(r"[.,;!] ", _plain(message))))
    specific = (text for text in found if asks or _is_specific(text))
    return [text for text in specific if fact_probability(text) >= _WORTH_A_CALL]


def only_asks(message: str) -> bool:
    """Whether the message only asks or requests, and states nothing."""
    return all(
        (each.endswith("?") and "," not in each) or _ASKS.match(_plain(each))
        for each in sentences(message[:_MAX_CHARS])
    )


def _is_specific(text: str) -> bool:
    has_name = re.search(r"\d|(?<=\w )[A-ZА-ЯЁ]\w", text) or not all(map(is_ordinary, terms(text)))
    return bool(has_name or _PERMANENT.search(_plain(text)) or any(map(kinds_of, terms(text)[1:])))


def _introduces_a_text(sentence: str) -> bool:
    """In "Note on the door: we are away", the "we" is somebody else."""
    lead, colon, rest = sentence.partition(": ")
    return bool(colon and re.search(r"\b(?:i|my|we|our|я|мо[йяи]|мы|наш\w*)\b", rest)) and not (
        re.search(r"\b(?:fyi|btw|context|reference|info|setup|update|correction|кстати)\b", lead)
    )


def _is_machine_text(line: str) -> bool:
    return bool(_MACHINE_TEXT.search(line)) and not _NOT_THE_AUTHORS.search(_plain(line))


def _stated(sentence: str) -> Iterator[str]:
    cuts = [0, *(at for cut in _CLAUSE_END.finditer(sentence) for at in cut.span()), len(sentence)]
    spans = list(zip(cuts[::2], cuts[1::2], strict=True))
    run: tuple[int, int] | None = None
    runs: list[tuple[int, int]] = []
    for start, end in spans:
        clause = _plain(sentence[start:end])
        if (_ASKS.match(clause) or clause.endswith("please")) and not re.search(
            r"\b(?:if|если)\b", clause
        ):
            run = None
        elif _HYPOTHETICAL.search(clause):
            # A condition at the end makes the whole sentence unreal, unless it is in a request.
            runs = [] if re.match(r"(?:if|unless|если)\b", clause) else runs
            break
        elif clause.endswith("?") or _TEMPORARY.search(clause):
            run = None
        elif run:
            run = runs[-1] = (run[0], end)
        elif _is_own(clause) and not _DANGLING.match(clause):
            runs.append(run := (0 if _LEAD_IN.fullmatch(sentence, 0, start + 3) else start, end))
    texts = (sentence[start:end].strip(" ,.!:") for start, end in runs)
    whole = (text for text in texts if terms(text) and 1 < len(text.split()) < 50)
    yield from (text for text in whole if _STATIVE_VERB.search(_plain(text)))


def _is_own(clause: str) -> bool:
    """Whether the clause is about its author, or about a named thing such as a host."""
    if len(clause) > _MAX_CLAUSE_CHARS:
        return False
    opening = terms(" ".join(clause.split()[:3]))
    is_named = any(term.isalpha() and not is_ordinary(term) for term in opening)
    about_a_thing = _OF_A_NAMED_THING.match(clause) and (is_named or re.search(r"\d", clause))
    return bool(_OWN.search(clause) or _HOUSEHOLD.search(clause) or about_a_thing)


def _plain(text: str) -> str:
    # The length must not change: offsets into the result are used in the original.
    plain = normalise(text).replace("’", "'")
    return plain if len(plain) == len(text) else text.lower()
