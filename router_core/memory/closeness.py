"""Puts an embedder's cosines on a common scale, since each model has its own."""

from dataclasses import dataclass

import numpy as np

from router_core.inference.embedder import Embedder, Vectors

# Model-written questions with the facts that answer them. Any other pairing is unrelated.
_PROBES = (
    ("Когда у сестры день рождения?", "Сестра Оля родилась 14 мая"),
    ("Which port does the wiki use?", "The wiki listens on port 8300"),
    ("Чем кормить попугая?", "Попугай ест только просо и яблоки"),
    ("Where did I put the tent?", "Палатка лежит на антресоли в коридоре"),
    ("Какой у меня размер обуви?", "I wear size 43 shoes"),
    ("Who repairs our boiler?", "Our heating engineer is called Tom"),
    ("Во сколько тренировка?", "Плавание по вторникам в 19:00"),
    ("How big is the storage pool?", "The pool has four 8 TB disks in RAIDZ1"),
    ("Что нельзя есть племяннику?", "У племянника непереносимость лактозы"),
    ("What coffee do I like?", "I drink flat whites without sugar"),
    ("Какой тариф у провайдера?", "Домашний интернет — 500 Мбит/с за 700 рублей"),
    ("When does my passport run out?", "Загранпаспорт действует до августа 2031 года"),
    ("куда уходят резервные копии", "Бэкапы каждую ночь копируются в облако"),
    ("what do i drive", "Our car is a 2018 Honda Civic"),
    ("чем я занимаюсь на работе", "Я работаю инженером на заводе"),
    ("how much is the rent", "За квартиру платим 900 евро в месяц"),
    ("какая система на ноутбуке", "The laptop runs Fedora 41"),
    ("who has the spare key", "The neighbour in flat 12 keeps a key to our door"),
    ("какие таблетки у бабушки", "Бабушка принимает лекарство от давления по утрам"),
    ("which instrument does my son play", "Our boy has taken violin lessons for three years"),
    ("где стоит роутер", "Маршрутизатор висит в прихожей над дверью"),
    ("where are we going this summer", "В июле едем в отпуск на море"),
    ("когда поливать цветы", "The orchids are watered every Sunday"),
    ("what team do I support", "I have been a Liverpool fan since school"),
)
_MIN_SEPARATION = 2.0


@dataclass(frozen=True)
class Scale:
    unrelated: float
    related: float
    questions: Vectors
    facts: Vectors

    def closeness(self, vector: Vectors, documents: Vectors) -> Vectors:
        """0 for an unrelated text, and 1 for a typical right answer.

        Some texts are near to everything, so each is judged against its own usual cosine.
        """
        usual = documents @ self.questions.mean(axis=0) + np.median(self.facts @ vector)
        return np.asarray((documents @ vector - usual / 2) / (self.related - self.unrelated))


class Calibration:
    """The scale of the embedder in use, measured when it is first needed."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._scale: Scale | None = None
        self._measured = False

    async def scale_for(self, vector: Vectors | None) -> Scale | None:
        """None if the vector cannot be judged, or the embedder cannot tell what is related."""
        if vector is None:
            return None
        if not self._measured or (self._scale and self._scale.facts.shape[1] != len(vector)):
            await self.measure()
        return self._scale

    async def measure(self) -> None:
        questions = await self._embedder.queries([question for question, _ in _PROBES])
        facts = await self._embedder.documents([fact for _, fact in _PROBES])
        if questions is None or facts is None:
            self._scale, self._measured = None, False
            return
        cosines = questions @ facts.T
        others = cosines[~np.eye(len(_PROBES), dtype=bool)]
        # Not the median: an embedder of one language gets only some of the pairs right.
        unrelated, related = float(others.mean()), float(np.percentile(cosines.diagonal(), 70))
        informative = related - unrelated > _MIN_SEPARATION * others.std() + 1e-3
        self._scale = Scale(unrelated, related, questions, facts) if informative else None
        self._measured = True
