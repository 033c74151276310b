"""Which labels each name may stand for, by the tables and by what people called things."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from vantage3d.grounding.resolution.index import noun_of
from vantage3d.language.reader import Reader
from vantage3d.language.words import plain_name
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.synthesis.requests.knowledge import Knowledge, Noun

UNKNOWN = -1.0
"""Of a pair that counts neither way."""

_OTHER_SENSE = 0.7
_LESS_PRECISE = 0.7
"""Of a label that says less than is asked: "bottle" for a water bottle."""
_LOOSELY = 0.6
"""The most, of a name that people use and the tables do not: "table" for a desk."""
_LEAST_USES = 4
_LEAST_SHARE = 0.03
_OWN_SHARE = 0.2


class LinkTable:
    """All its names are plain."""

    def __init__(self, knowledge: Knowledge, called: Mapping[str, Mapping[str, float]] | None = None) -> None:
        """`called` has further names, each with how well it fits some labels."""
        self.knowledge = knowledge
        self._called = called or {}
        self.senses: dict[str, list[Noun]] = defaultdict(list)
        for noun in knowledge.nouns.values():
            for name in dict.fromkeys(map(plain_name, noun.names)):
                self.senses[name].append(noun)
        self.senses = dict(self.senses)
        self._fits: dict[str, dict[str, float]] = {}

    def primary(self, name: str) -> list[Noun]:
        """The noun whose own name it is, or else all that have it as another."""
        senses = self.senses.get(name) or self.senses.get(name.removesuffix("s"), [])
        return [noun for noun in senses if plain_name(noun.name) in (name, name.removesuffix("s"))] or senses

    def identities(self, name: str) -> list[str]:
        """Two names that share one of these mean the same."""
        return [noun.name for noun in self.primary(name)] or [name]

    def fits(self, name: str) -> dict[str, float]:
        """By identity, how well a thing would do for one who asks by this name."""
        if name not in self._fits:
            self._fits[name] = self._gathered(name)
        return self._fits[name]

    @cached_property
    def names(self) -> list[str]:
        """Every name that something may be asked for by, or be labelled with."""
        labels = [label for labels in self._called.values() for label in labels]
        return sorted({*self.senses, *self._narrower, *self._kinds, *self._called, *labels})

    def _gathered(self, name: str) -> dict[str, float]:
        own = self.primary(name)
        names = {
            name,
            *(plain_name(each) for noun in own for each in noun.names if self.primary(plain_name(each)) == [noun]),
        }
        fits: dict[str, float] = {}
        for kind in self._kinds.get(name, ()):
            fits |= dict.fromkeys(sorted(self.knowledge.kinds[kind].arguable), UNKNOWN)
        for label, share in self._called.get(name, {}).items():
            fits |= dict.fromkeys(self.identities(label), share)
        for noun in own:
            for broader in map(plain_name, noun.broader[:2]):
                fits |= dict.fromkeys(self.identities(broader), _LESS_PRECISE)
        fits |= {noun.name: _OTHER_SENSE for noun in self.senses.get(name, ())}
        narrower = [noun for each in sorted(names) for noun in self._narrower.get(each, ())]
        further = [each for noun in narrower for each in self._narrower.get(plain_name(noun.name), ())]
        fits |= {noun.name: UNKNOWN for noun in further if noun.name not in fits}
        fits |= {noun.name: 1 for noun in narrower}
        for kind in self._kinds.get(name, ()):
            fits |= dict.fromkeys(sorted(self.knowledge.kinds[kind].members), 1)
        return fits | dict.fromkeys(self.identities(name), 1)

    @cached_property
    def _narrower(self) -> dict[str, list[Noun]]:
        narrower = defaultdict(list)
        for noun in self.knowledge.nouns.values():
            for name in noun.broader:
                narrower[plain_name(name)].append(noun)
        return dict(narrower)

    @cached_property
    def _kinds(self) -> dict[str, list[int]]:
        kinds = defaultdict(list)
        for index, kind in enumerate(self.knowledge.kinds):
            for name in kind.phrases:
                kinds[plain_name(name)].append(index)
        return dict(kinds)


def as_people_call(utterances: Iterable[Utterance], knowledge: Knowledge) -> dict[str, dict[str, float]]:
    """From linked phrases: for each name, the labels that it was often used for, and how well it fits them."""
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for said in utterances:
        for phrase in said.phrases:
            name = plain_name(said.text[phrase.start : phrase.end])
            if len(phrase.rows) == 1 and knowledge.noun_of(name):
                uses[said.scan.names[phrase.rows[0]]][name] += 1
    called: dict[str, dict[str, float]] = defaultdict(dict)
    for label, counts in uses.items():
        for name, count in counts.items():
            share = count / counts.total()
            if count >= _LEAST_USES and share >= _LEAST_SHARE:
                called[name][label] = min(_LOOSELY, 2 * share + 0.1)
    return dict(called)


def own_names(utterances: Sequence[Utterance], reader: Reader) -> dict[str, dict[str, float]]:
    """The same from a site's own sentences: the noun of each target, and the labels that it mostly meant."""
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for said in utterances:
        target = reader.read([said.text])[0].target
        if said.target is not None and target.form in ("name", "need"):
            uses[noun_of(target.name)][said.scan.names[said.target]] += 1
    return {
        name: {label: 1.0 for label, count in counts.items() if count >= _OWN_SHARE * counts.total()}
        for name, counts in uses.items()
    }
