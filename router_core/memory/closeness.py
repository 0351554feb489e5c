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
)
_MIN_SEPARATION = 2.0


@dataclass(frozen=True)
class Scale:
    unrelated: float
    related: float
    informative: bool

    def closeness(self, cosines: Vectors) -> Vectors:
        return (cosines - self.unrelated) / (self.related - self.unrelated)


async def measure_scale(embedder: Embedder) -> Scale | None:
    questions = await embedder.queries([question for question, _ in _PROBES])
    facts = await embedder.documents([fact for _, fact in _PROBES])
    if questions is None or facts is None:
        return None
    cosines = questions @ facts.T
    others = cosines[~np.eye(len(_PROBES), dtype=bool)]
    unrelated, related = float(others.mean()), float(np.median(cosines.diagonal()))
    return Scale(unrelated, related, related - unrelated > _MIN_SEPARATION * others.std() + 1e-3)
