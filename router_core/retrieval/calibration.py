"""Puts an embedder's cosines on a common scale, since each model has its own."""

from dataclasses import dataclass

import numpy as np

from router_core.inference.embedder import Embedder, Vectors
from router_core.text.words import has_cyrillic

# Model-written questions with the facts that answer them. Any other pairing is unrelated.
_PROBES = (
    ("Когда у сестры день рождения?", "Сестра Оля родилась 14 мая"),
    ("Чем кормить попугая?", "Попугай ест только просо и яблоки"),
    ("Куда я убрал палатку?", "Палатка лежит на антресоли в коридоре"),
    ("Во сколько тренировка?", "Плавание по вторникам в 19:00"),
    ("Что нельзя есть племяннику?", "У племянника непереносимость лактозы"),
    ("Какой тариф у провайдера?", "Домашний интернет — 500 Мбит/с за 700 рублей"),
    ("Когда менять паспорт?", "Загранпаспорт действует до августа 2031 года"),
    ("куда уходят резервные копии", "Бэкапы каждую ночь копируются в облако"),
    ("чем я занимаюсь на работе", "Я работаю инженером на заводе"),
    ("почём аренда", "За квартиру платим 900 евро в месяц"),
    ("какие таблетки у бабушки", "Бабушка принимает лекарство от давления по утрам"),
    ("где стоит роутер", "Маршрутизатор висит в прихожей над дверью"),
    ("куда мы собрались летом", "В июле едем в отпуск на море"),
    ("когда поливать цветы", "Орхидеи поливаем по воскресеньям"),
    ("Which port does the wiki use?", "The wiki listens on port 8300"),
    ("What size are my feet?", "I wear size 43 shoes"),
    ("Who repairs our boiler?", "Our heating engineer is called Tom"),
    ("How big is the storage pool?", "The pool has four 8 TB disks in RAIDZ1"),
    ("What coffee do I like?", "I drink flat whites without sugar"),
    ("what do i drive", "Our car is a 2018 Honda Civic"),
    ("which system is on my notebook", "The laptop runs Fedora 41"),
    ("who has the spare key", "The neighbour in flat 12 keeps a key to our door"),
    ("which instrument does my son play", "Our boy has taken violin lessons for three years"),
    ("what team do I support", "I have been a Liverpool fan since school"),
    ("When is the rubbish collected?", "The bins go out on Thursday evening"),
    ("Where does my aunt live?", "Aunt Rosa moved to Valencia"),
    ("what is the dog afraid of", "Our spaniel hides from fireworks"),
    ("when do I get paid", "My salary arrives on the 25th"),
)
_MIN_SEPARATION = 2.0


@dataclass(frozen=True)
class Scale:
    unrelated: float
    related: float
    """The usual cosines of a question with an unrelated text, and with its answer."""
    usual_question: Vectors
    facts: Vectors

    def similarity(self, vector: Vectors, documents: Vectors) -> Vectors:
        """0 for an unrelated text, and 1 for a typical right answer.

        Some texts are near to everything, so each is judged against its own usual cosine.
        """
        usual = documents @ self.usual_question + np.median(self.facts @ vector)
        return np.asarray((documents @ vector - usual / 2) / (self.related - self.unrelated))


class Calibration:
    """The embedder's scale for each language, measured when it is first needed."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._scales: dict[tuple[bool, int], Scale | None] = {}

    async def scale_for(self, text: str, vector: Vectors | None) -> Scale | None:
        """None without a vector, or if the embedder is blind to the text's language."""
        if vector is None:
            return None
        key = (has_cyrillic(text), len(vector))
        if key not in self._scales:
            await self._measure(is_russian=key[0])
        return self._scales.get(key)

    async def measure(self) -> None:
        """Measures both scales now, so that no turn has to."""
        for is_russian in (False, True):
            if (is_russian, self._embedder.dimensions) not in self._scales:
                await self._measure(is_russian)

    async def _measure(self, is_russian: bool) -> None:
        pairs = [pair for pair in _PROBES if has_cyrillic(pair[0]) == is_russian]
        questions = await self._embedder.queries([question for question, _ in pairs])
        facts = await self._embedder.documents([fact for _, fact in pairs])
        if questions is not None and facts is not None and facts.shape == questions.shape:
            self._scales[is_russian, facts.shape[1]] = _measured(questions, facts)


def _measured(questions: Vectors, facts: Vectors) -> Scale | None:
    cosines = questions @ facts.T
    others = cosines[~np.eye(len(cosines), dtype=bool)]
    unrelated, related = float(others.mean()), float(np.median(cosines.diagonal()))
    if related - unrelated <= _MIN_SEPARATION * others.std() + 1e-3:
        return None
    return Scale(unrelated, related, questions.mean(axis=0), facts)
