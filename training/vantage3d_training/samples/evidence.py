"""The decider's samples: questions with a known truth, put through all the stages before it."""

import random
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from vantage3d.geometry.arrays import Bools, Ints
from vantage3d.geometry.upright import aligned_iou
from vantage3d.grounding.evidence import SENTENCE, TERMS, DeciderInputs, gather_evidence
from vantage3d.grounding.model import GroundingModel
from vantage3d.grounding.question import Question
from vantage3d.grounding.room import Room
from vantage3d.language.expansion import expand
from vantage3d.scene.table import ObjectTable
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.scene_graph import SceneGraph
from vantage3d_training.data.tables import LabelledScan, room_of
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.samples.clauses import clauses_of, converses_of
from vantage3d_training.samples.detection_noise import DetectionNoise, NoiseRates, Perception
from vantage3d_training.samples.unlisted import unlisted_shares
from vantage3d_training.synthesis.requests.knowledge import read_knowledge
from vantage3d_training.synthesis.requests.phrasebook import EVERYDAY, read_phrasebook, worded
from vantage3d_training.synthesis.requests.scenes import SceneMaker, SceneRates, as_table
from vantage3d_training.synthesis.requests.situations import PLAIN, SituationMaker, SituationRates

Array = TypeVar("Array")

_BATCH = 8
_OFFERED = 0.08
_WOULD_DO = 0.5
_ENDS_WITH_ITS_TARGET = re.compile(r"[^{]*\{T\}(?:[^{]{0,11}|\[[^][{]*\])")
_EASILY_SEEN = 0.5
"""Metres: a scan's labels seldom leave out what is larger."""
_NO_LANDMARK = "without its landmark"
_MISSING_UNLISTED = SENTENCE.index("missing_unlisted")
_SELDOM_UNLISTED = 0.35
_OFFERED_BY = [TERMS.index("link"), TERMS.index("networks")]
_PERCEPTIONS = (
    Perception("exact", 1),
    Perception("classified", 0.7),
    Perception("detected", 0.7, roughness=(0, 0.7)),
    Perception("unlabelled", 0.08),
    Perception("scanned", 1),
)


@dataclass(frozen=True)
class EvidenceSampling:
    """A recipe's samples, for the decider."""

    scenes: int = 600
    tries: int = 50
    """Requests that are drawn for each generated scene. About half are kept."""
    wordings: tuple[float, ...] = (42, 26, 32)
    """The weights of scenes whose requests are in the set-aside wording, in the reader's own, and plain."""
    scene_rates: SceneRates = field(default_factory=SceneRates)
    situations: SituationRates = field(default_factory=SituationRates)
    plain_situations: SituationRates = PLAIN
    plain_phrases: int = 5
    perceptions: tuple[Perception, ...] = _PERCEPTIONS
    """Each share is of people's sentences."""
    as_command: float = 0.25
    """The share of those that is also put into a request's frame, in which a loose description stays loose."""
    absent: float = 0.15
    """The share of those that is also asked with the target's kind taken out."""
    stranger: float = 0.7
    """The share of the short ones that is also asked with its landmark's name changed to that of an absent thing."""
    minor: float = 0.5
    """A factor on the unsure perceptions' shares, for sentences other than Nr3D's and Sr3D's."""
    phrases: float = 0.6
    """The share of people's short phrases, such as "tall cabinet", that is asked."""


@dataclass(frozen=True)
class DeciderTruth(Generic[Array]):
    which: Annotated[Array, "candidates"]
    """All zero where nothing fits, or nobody knows what else does."""
    fits: Annotated[Array, "candidates"]
    has_fits: Annotated[Array, "candidates"]
    """1 where `fits` is known."""
    present: Annotated[Array, ""]


class Trial(NamedTuple):
    inputs: DeciderInputs[NDArray[Any]]
    truth: DeciderTruth[NDArray[Any]]
    group: int
    """The same for all about one room."""
    source: str

    @property
    def is_plain_description(self) -> bool:
        return self.source == "nr3d exact"


class _Case(NamedTuple):
    """Both arrays are over the room's objects."""

    question: Question
    fits: Bools
    may_fit: Bools
    """Where nobody knows."""
    source: str

    @classmethod
    def of_nothing(cls, room: Room, text: str, source: str) -> "_Case":
        nothing = np.zeros(len(room.objects), dtype=bool)
        return cls(Question(room, expand(text)), nothing, nothing, source)


class EvidenceSamples:
    """The `Samples` of an `EvidenceSampling`: each draw is all the trials about one scene."""

    pool_size = 1

    def __init__(
        self, recipe: EvidenceSampling, seed: int, model: GroundingModel, corpus: Corpus, set_aside: Corpus
    ) -> None:
        assert model.interpreter is not None
        self._recipe = recipe
        self._seed = seed
        self._model = model
        self._rng = random.Random()
        self._scenes = SceneMaker(corpus.scans, recipe.scene_rates, self._rng)
        self._makers = [
            SituationMaker(read_phrasebook("set_aside"), recipe.situations, self._rng),
            SituationMaker(read_phrasebook(), recipe.situations, self._rng),
            SituationMaker(read_phrasebook().plainest(recipe.plain_phrases), recipe.plain_situations, self._rng),
        ]
        frames = read_phrasebook().frames
        self._frames = [
            [frame for frame in frames[prefix + section] if _ENDS_WITH_ITS_TARGET.fullmatch(frame)]
            for section in ("any", "carry", "go")
            for prefix in ("", EVERYDAY)
        ]
        self.unlisted = unlisted_shares([*corpus.nr3d, *corpus.scanrefer], model.interpreter.linker)
        self._strangers = [noun.name for noun in read_knowledge().nouns.values() if max(noun.size) > _EASILY_SEEN]
        self._noise = DetectionNoise(corpus.scans, NoiseRates())
        self._detections = set_aside.detections
        self._graphs = list(set_aside.rooms.values())
        self._said: dict[str, list[tuple[str, Utterance]]] = {scan_id: [] for scan_id in set_aside.rooms}
        for source in "nr3d", "sr3d", "scanrefer":
            for said in getattr(set_aside, source):
                self._said[said.scan.scan_id].append((source, said))
        for said in set_aside.scanrefer:
            self._said[said.scan.scan_id] += [("clause", each) for each in (*clauses_of(said), *converses_of(said))]

    def __len__(self) -> int:
        return len(self._graphs) + self._recipe.scenes

    def draw(self, number: int) -> list[list[Trial]]:
        self._rng.seed(f"{self._seed} {number}")
        if number < len(self._graphs):
            graph = self._graphs[number]
            return [self._trials(list(self._described(graph)), zlib.crc32(room_of(graph.scan.scan_id).encode()) >> 4)]
        things = self._scenes.scene()
        room = self._model.prepare(as_table(things))
        cases = []
        (maker,) = self._rng.choices(self._makers, self._recipe.wordings)
        for situation in maker.situations(room, things, self._recipe.tries):
            fits = np.isin(np.arange(len(things)), situation.fitting)
            cases.append(_Case(situation.question, fits, np.zeros_like(fits), "generated"))
        return [self._trials(cases, number)]

    def _described(self, graph: SceneGraph) -> Iterator[_Case]:
        rng = self._rng
        scan = graph.scan
        phrases = [Utterance(scan, text, row) for row, texts in enumerate(graph.phrases) for text in texts[:2]]
        said = self._said[scan.scan_id] + [("phrase", each) for each in phrases if rng.random() < self._recipe.phrases]
        for perception, table, structure in self._perceived(scan):
            room = self._model.prepare(table, structure)
            true_rows = np.append(table.source_rows, -1)[room.objects.table.source_rows]
            true_names = np.array([*scan.names, ""])[true_rows]
            for source, each in self._with_commands(said):
                assert each.target is not None
                fits = true_rows == each.target
                may_fit_several = source.startswith(("phrase", "clause", "scanrefer"))
                is_minor = may_fit_several and perception.kind != "exact"
                is_lost = not fits.any() and structure is None  # of a scan, it teaches how often that is so
                if is_lost or rng.random() > perception.share * (self._recipe.minor if is_minor else 1):
                    continue
                kind = scan.names[each.target]
                may_fit = ~fits & (true_names == kind) & may_fit_several
                yield _Case(Question(room, expand(each.text)), fits, may_fit, f"{source} {perception.kind}")
                if rng.random() < self._recipe.absent:
                    yield from self._without(kind, table, structure, each, f"{source} absent")
                if source.startswith("sr3d") and perception.kind == "exact" and each.anchors:
                    yield from self._without(scan.names[each.anchors[0]], table, structure, each, _NO_LANDMARK)
                if source.startswith(("sr3d", "clause")) and perception.kind == "exact":
                    yield from self._with_a_stranger(room, each)

    def _perceived(self, scan: LabelledScan) -> Iterator[tuple[Perception, ObjectTable, ObjectTable | None]]:
        """With the walls and floor that came with it, where it is our own detector's."""
        for perception in self._recipe.perceptions:
            if perception.kind != "scanned":
                noise = np.random.default_rng(self._rng.getrandbits(32))
                yield perception, self._noise.perceive(scan, perception, noise).table, None
            elif (found := self._detections.get(scan.scan_id)) is not None and not found.is_context.all():
                objects, structure = (found.take(np.flatnonzero(found.is_context == each)) for each in (False, True))
                yield perception, objects, structure

    def _with_commands(self, sourced: Iterable[tuple[str, Utterance]]) -> Iterator[tuple[str, Utterance]]:
        for source, said in sourced:
            yield source, said
            if self._rng.random() < self._recipe.as_command:
                frame = worded(self._rng.choice(self._rng.choice(self._frames)), False, self._rng)
                yield f"{source} command", replace(said, text=frame.replace("{T}", said.text.strip().rstrip(".")))

    def _with_a_stranger(self, room: Room, said: Utterance) -> Iterator[_Case]:
        assert said.target is not None
        own = said.scan.names[said.target]
        landmark = next((name for name in said.scan.names if said.text.endswith(f" {name}") and name != own), None)
        if landmark is not None and self._rng.random() < self._recipe.stranger:
            text = said.text.removesuffix(landmark) + self._rng.choice(self._strangers)
            yield _Case.of_nothing(room, text, _NO_LANDMARK)

    def _without(
        self, kind: str, table: ObjectTable, structure: ObjectTable | None, said: Utterance, source: str
    ) -> Iterator[_Case]:
        is_left = np.array([*said.scan.names, ""])[table.source_rows] != kind
        if structure is not None:  # second readings go with their objects
            is_left &= (
                aligned_iou(table.centers, table.sizes, table.centers[~is_left], table.sizes[~is_left]).sum(axis=1)
                < 0.03
            )
        if is_left.any():
            yield _Case.of_nothing(
                self._model.prepare(table.take(np.flatnonzero(is_left)), structure), said.text, source
            )

    def _trials(self, cases: Sequence[_Case], group: int) -> list[Trial]:
        model = self._model
        cases = sorted(cases, key=lambda case: len(case.question.texts[0]))
        trials = []
        for start in range(0, len(cases), _BATCH):
            batch = cases[start : start + _BATCH]
            shortlisted = model.shortlist([case.question for case in batch])
            for case, question, outputs in zip(batch, shortlisted, model.run(shortlisted), strict=True):
                rows, inputs = gather_evidence(question, model.combined(question, outputs), self.unlisted)
                if case.source.endswith("absent") and inputs.terms[:, TERMS.index("link")].max() > _WOULD_DO:
                    continue  # the chairs are gone, but an armchair is left
                if case.source == _NO_LANDMARK and inputs.sentence[_MISSING_UNLISTED] > _SELDOM_UNLISTED:
                    continue  # something else answers to its name, or labels often lack it
                trials.append(Trial(inputs, _truth(case, rows, inputs), group, case.source))
        return trials


def _truth(case: _Case, rows: Ints, inputs: DeciderInputs[NDArray[Any]]) -> DeciderTruth[NDArray[Any]]:
    """Where nothing speaks for what fits, the right thing is to refuse, and not to offer something else."""
    is_offered = inputs.terms[:, _OFFERED_BY].max(axis=1) > _OFFERED
    if case.source == "generated":  # the networks have not learned such requests, and are right by luck alone
        is_offered = inputs.terms[:, TERMS.index("link")] > _OFFERED
    fits = case.fits[rows] & (case.fits[rows] & is_offered).any()
    may_fit = case.may_fit[rows]
    is_unique = not (case.source.startswith(("phrase", "clause")) and may_fit.any())
    return DeciderTruth[NDArray[Any]](
        which=(fits * is_unique / max(1, fits.sum())).astype(np.float32),
        fits=fits.astype(np.float32),
        has_fits=(~may_fit * fits.any()).astype(np.float32),
        present=np.array(fits.any(), dtype=np.float32),
    )
