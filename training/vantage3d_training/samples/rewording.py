"""Other words in a sentence, in a room's labels or in both, which leave the sentence true."""

import random
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from vantage3d.scene.table import ObjectTable
from vantage3d_training.synthesis.sentences.wording import request, with_typo
from vantage3d_training.synthesis.vocabulary import RARE_NOUNS, SYNONYMS


class Reworded(NamedTuple):
    text: str
    table: ObjectTable
    label: str
    """What the target is now labelled."""
    spoken: str
    """What the text now calls it."""


@dataclass(frozen=True)
class Rewording:
    """The probability of each change. At most one of the first three is made."""

    rare_nouns: float = 0.04
    """The mentioned names become rare ones, in the text and the labels alike."""
    synonyms_in_text: float = 0.18
    synonyms_in_labels: float = 0.08
    each_name: float = 0.7
    """That one of the mentioned names is changed, where some are."""
    request: float = 0.1
    typo: float = 0.12
    full_stop: float = 0.3

    def __call__(self, text: str, table: ObjectTable, kind: str, rng: random.Random) -> Reworded:
        """`kind` is the target's name, or empty."""
        present = list(dict.fromkeys(guesses[0][0] for guesses in table.labels))
        spoken: dict[str, str] = {}
        labelled: dict[str, str] = {}
        draw = rng.random()
        if draw < self.rare_nouns + self.synonyms_in_text:
            is_rare = draw < self.rare_nouns
            text, spoken = self._with_other_names(text, [kind, *present], is_rare, rng)
            labelled = spoken if is_rare else {}
        elif draw < self.rare_nouns + self.synonyms_in_text + self.synonyms_in_labels:
            for name in present:
                if name in SYNONYMS and (other := rng.choice(SYNONYMS[name])) not in (*present, *labelled.values()):
                    labelled[name] = other
        if labelled:
            labels = tuple(tuple((labelled.get(name, name), share) for name, share in each) for each in table.labels)
            table = replace(table, labels=labels)
        if rng.random() < self.request and text.startswith("the ") and not re.search(r"\b(is|are|has)\b", text):
            text = request(text, rng)
        if rng.random() < self.typo:
            text = with_typo(text, rng)
        if rng.random() < self.full_stop:
            text = text.rstrip(". ") + rng.choice(["", "."])
        return Reworded(text, table, labelled.get(kind, kind), spoken.get(kind, kind))

    def _with_other_names(
        self, text: str, names: list[str], is_rare: bool, rng: random.Random
    ) -> tuple[str, dict[str, str]]:
        mentioned = [name for name in dict.fromkeys(names) if name and re.search(rf"\b{name}\b", text)]
        changed = {}
        for name in mentioned:
            pool = RARE_NOUNS if is_rare else SYNONYMS.get(name, ())
            other = rng.choice(pool) if pool and rng.random() < self.each_name else name
            if other not in names and not any(name != longer and name in longer for longer in mentioned):
                text = re.sub(rf"\b{name}(?=s?\b)", other, text)
                changed[name] = other
        return text, changed
