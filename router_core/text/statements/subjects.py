"""Finds what a value belongs to, as keys that are equal in Russian, English and program output."""

import re
from functools import lru_cache

from router_core.text.spelling import sound
from router_core.text.statements.values import CALENDAR_WORD
from router_core.text.thesaurus import synonyms
from router_core.text.words import CACHED_WORDS, STOP_WORDS, stem, words

_JARGON = {
    "memory": "mem maxmem memtotal ram озу памяти память памятью оперативной оперативки",
    "cores": "core cpu cpus vcpu vcpus ядер ядра ядро ядрами",
    "ssh": "sshd openssh",
    "samba": "smbd",
    "mariadb": "mariadbd",
    "mysql": "mysqld",
    "gpu": "vram видеокарта видеокарте видеокарты видеопамяти видеопамять",
    "free": "avail available left remaining свободно свободного свободной осталось доступно",
    "used": "alloc allocated usage use uses using занято занимает использует использовано",
    "size": "total capacity maxdisk размер объем емкость всего объемом размером емкостью",
}
_USUAL_WORD = {word: name for name, others in _JARGON.items() for word in others.split()}


@lru_cache(maxsize=CACHED_WORDS)
def _key(word: str) -> str:
    if word[0].isdigit():
        return word
    root = stem(_USUAL_WORD.get(word, word))
    alike = synonyms(root)
    return min(alike) if len(alike) > 1 else sound(word.removesuffix("s") or word)


def keys(text: str) -> frozenset[str]:
    """Returns one key for each word that carries meaning. Synonyms share a key."""
    return frozenset(
        _key(word) for word in words(text) if word in _USUAL_WORD or word not in STOP_WORDS
    )


FREE, USED, TOTAL, MEMORY, GPU = map(keys, ("free", "used", "size", "memory", "gpu"))
HOST = keys("server host machine сервер хост машина system система")
DRIVES = keys("pool disk drive partition volume пул диск раздел том")
OF_A_HOST = MEMORY | GPU | keys("swap")
NUMBERED = keys("container контейнер ct lxc vm вм виртуалка vmid id gpu vlan node узел")
_GENERIC = keys(
    "listen listens listening run runs running live lives located mounted stored store stores kept "
    "serves exposed published reachable installed currently called named name got port address ip "
    "ipv version path state status service container ct lxc vm pool dataset volume partition app "
    "daemon unit interface filesystem directory folder docker zfs space tcp http https "
    "localhost lan local found reports "
    "disk drive диск диске static number count hostname mountpoint point mount "
    "слушает работает крутится висит живет находится лежит лежат хранятся хранится хранит доступен "
    "доступна смонтирован примонтирован установлен установлено установлена запущен называется имя "
    "имеет порт адрес айпи версия версии путь состояние состоянии статус сервис служба контейнер "
    "вм виртуалка пул датасет раздел интерфейс папка каталог докер места место теперь"
)
_FILLERS = keys("user users пользователь пользователя")


def topic(text: str) -> set[str]:
    """Returns the keys of all but numbers and dates, cut short so that derived words are equal."""
    found = keys(CALENDAR_WORD.sub(" ", text)) - _FILLERS
    return {key[:5] for key in found if not key[0].isdigit()}


def share(found: frozenset[str]) -> frozenset[str]:
    """Returns `FREE` or `USED` if the keys say which share of a size is meant."""
    return found & (FREE | USED)


def subject(text: str) -> frozenset[str]:
    """Returns the keys that name a thing, without generic words such as "service" or "port"."""
    return keys(text) - _GENERIC - FREE - USED - TOTAL - HOST


def joined_subject(text: str) -> frozenset[str]:
    """Equal for "Home Assistant", "home-assistant" and "homeassistant"."""
    return keys("".join(word for word in words(text) if subject(word)))


def subject_of_name(name: str) -> frozenset[str]:
    """Returns a name's subject without what systemd, Compose and mount directories add to it."""
    return subject(re.sub(r"(?<=[a-z])[-_]1$|\.service$|^/(?:mnt|media)(?=/)", "", name))
