"""Words that people swap freely, across both languages, when they ask about their own things."""

from router_core.memory.words import terms

_GROUPS = """
gpu видеокарта видюха видеоадаптер graphics
cpu процессор проц processor
ram озу оперативка память memory
disk drive диск винчестер накопитель hdd ssd
server сервер сервак host хост
router роутер маршрутизатор
switch свитч коммутатор
address адрес ip айпи айпишник
port порт
password пароль
login логин username
backup бэкап бекап
network сеть сетка
wifi вайфай
vm виртуалка вм
container контейнер lxc
ups ибп бесперебойник
laptop ноутбук ноут
computer компьютер комп pc пк
phone телефон смартфон
printer принтер
car машина автомобиль авто
wife жена супруга
husband муж супруг
mother mom mum мама мать
father dad папа отец
daughter дочь дочка
son сын
cat кот кошка
dog собака пес
doctor врач доктор
allergy allergic аллергия
name called зовут имя
"""
_SYNONYMS = {term: frozenset(group) for group in map(terms, _GROUPS.split("\n")) for term in group}


def synonyms(term: str) -> frozenset[str]:
    """The stem, and the stems that mean the same."""
    return _SYNONYMS.get(term) or frozenset((term,))
