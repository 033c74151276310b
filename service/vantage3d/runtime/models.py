"""The grounding models of a store, from an object table and texts to predictions."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vantage3d.errors import InvalidInput, ModelStoreError
from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.pose import Pose
from vantage3d.geometry.upright import turn
from vantage3d.language.lexicon import MEANINGS_FILE, TOKENIZER_FILE, Lexicon
from vantage3d.language.views import depends_on_view
from vantage3d.language.words import plain_name
from vantage3d.runtime.layout import Layout
from vantage3d.runtime.naming import Labeller
from vantage3d.runtime.paper_inputs import PaperReader
from vantage3d.runtime.point_sets import PointSets
from vantage3d.runtime.prediction import Prediction
from vantage3d.runtime.question import MAX_OBJECTS, Inputs, rows_that_matter, stack_fields
from vantage3d.runtime.sessions import Device, open_network
from vantage3d.runtime.speaker import Floor, viewpoint
from vantage3d.runtime.store import Entry, ModelStore
from vantage3d.runtime.verdict import Calibration, Outputs, chance_of_found
from vantage3d.scene.scene import KeptPoints
from vantage3d.scene.table import ObjectTable

NETWORKS = ("viewrefer", "vppnet")
MODELS = ("ensemble", *NETWORKS)


@dataclass(frozen=True)
class Room:
    """What every question about one scene shares."""

    table: ObjectTable
    layout: Layout
    floor: Floor
    rows: Ints
    """The table's row for each of the layout's; past the table's end for a wall or floor that is only context."""
    doubt: float
    """The share of the objects whose label is not sure."""
    is_detected: bool
    """Only then are its boxes refined: a caller's own come back as they were sent."""
    point_sets: dict[str, PointSets]
    """For each `paper` network, where the scene has points."""

    @property
    def nbytes(self) -> int:
        arrays = [self.layout.boxes, self.layout.traits, self.layout.chances, *vars(self.floor).values()]
        arrays += [array for sets in self.point_sets.values() for array in vars(sets).values()]
        return sum(array.nbytes for array in arrays) + 1000 * len(self.rows)


@dataclass(frozen=True)
class Question:
    model: str
    room: Room
    inputs: Inputs
    paper_inputs: dict[str, dict[str, NDArray[Any]]]
    """For each of the model's `paper` networks."""
    rows: Ints
    """Those of `room.rows` that the model reads."""
    view_dependent: bool
    left_out: int

    @property
    def objects(self) -> int:
        return len(self.inputs.boxes)

    @property
    def words(self) -> int:
        return int(self.inputs.words.shape[1])


def open_lexicon(entry: Entry) -> Lexicon:
    return Lexicon(entry.read(TOKENIZER_FILE), entry.read(MEANINGS_FILE))


def open_labeller(entry: Entry, *, device: Device = "cpu", threads: int = 1) -> Labeller:
    return Labeller(open_network(entry, device=device, threads=threads), entry.manifest.config["network"]["vocabulary"])


class GroundingModels:
    """Reads the store once, when it is made. Safe to share between threads."""

    def __init__(self, store: ModelStore, *, device: Device = "cpu", threads: int = 1) -> None:
        self.names = tuple(name for name in MODELS if name in store)
        """Best first."""
        if not self.names:
            raise ModelStoreError(f"The model store {store.root} has none of {', '.join(MODELS)}.")
        self.entries = tuple(map(store.entry, self.names))
        text, labeller = store.entry("text"), store.entry("labeller")
        self.checksum = hashlib.sha256(
            "".join(each.checksum for each in (text, labeller, *self.entries)).encode()
        ).hexdigest()
        self._lexicon = open_lexicon(text)
        self._labeller = open_labeller(labeller, device=device, threads=threads)
        self._calibrations = {entry.name: Calibration(**entry.manifest.config["calibration"]) for entry in self.entries}
        needed = sorted({name for calibration in self._calibrations.values() for name in calibration.weights})
        entries = list(map(store.entry, needed))
        for entry in entries:
            if entry.manifest.config["text"] != text.checksum:
                raise ModelStoreError(f"{entry.folder} was trained on other word vectors than those of {text.folder}.")
        self._networks = {
            entry.name: open_network(entry, device=device, threads=threads, shares_memory=True) for entry in entries
        }
        self._readers = {
            entry.name: PaperReader(entry.manifest.config["paper"], entry.read(TOKENIZER_FILE))
            for entry in entries
            if "paper" in entry.manifest.config
        }

    def version(self, name: str) -> str:
        return str(self.entries[self.names.index(name)].version)

    def name_objects(self, table: ObjectTable) -> ObjectTable:
        """The table with guesses for the objects that have no label."""
        if all(table.labels):
            return table
        guessed = self._labeller.correct(_with_plain_names(table)).labels
        return replace(table, labels=tuple(given or guess for given, guess in zip(table.labels, guessed, strict=True)))

    def prepare(
        self, objects: ObjectTable, structure: ObjectTable | None = None, points: KeptPoints | None = None
    ) -> Room:
        """`structure` comes with detected objects: walls and floor that a model may read but never choose."""
        table, rows = self._labeller.consolidate(_with_plain_names(objects))
        if structure is not None:
            table, rows = table.joined(structure), np.concatenate([rows, len(objects) + np.arange(len(structure))])
        layout = Layout.of(table)
        order = np.lexsort(layout.boxes.round(3).T)  # so that ties do not fall by the caller's order
        layout, rows, sets = layout.take(order), rows[order], {}
        if points is not None and self._readers:
            place_of = np.full(len(objects) + len(rows) + 1, -1)
            place_of[rows] = np.arange(len(rows))
            for name, reader in self._readers.items():
                sets[name] = reader.sampling.of(layout, points.cloud, place_of[points.rows], np.random.default_rng(0))
        doubt = float((layout.chances[rows < len(objects)].max(axis=1) < 1).mean())
        return Room(objects, layout, Floor.of(layout), rows, doubt, structure is not None, sets)

    def question(self, room: Room, texts: Sequence[str], *, model: str, pose: Pose | None = None) -> Question:
        """`texts` are the expansion of an utterance that passed `check_utterance`, and `pose` is in the room frame."""
        if model not in self.names:
            raise InvalidInput(f"There is no model '{model}'; the store has {', '.join(self.names)}.", "unknown_model")
        readers = {name: reader for name, reader in self._readers.items() if name in self._calibrations[model].weights}
        if readers and not room.point_sets:
            raise InvalidInput(f"The model '{model}' reads points, and this scene has none.", "points_needed")
        is_object = room.rows < len(room.table)
        most = min([MAX_OBJECTS, *(reader.most_objects for reader in readers.values())])
        read = rows_that_matter(self._lexicon, room.layout, is_object, texts[0], pose, most)
        layout = room.layout if len(read) == len(room.rows) else room.layout.take(read)
        inputs = Inputs.of(self._lexicon, layout.as_called(texts[0]), texts, is_object[read].astype(np.float32), pose)
        left_out = int(is_object.sum() - is_object[read].sum())
        paper = {name: reader.inputs(inputs, room.point_sets[name], read, texts) for name, reader in readers.items()}
        return Question(model, room, inputs, paper, room.rows[read], depends_on_view(texts[0]), left_out)

    def run(self, questions: Sequence[Question]) -> list[Outputs]:
        """The raw outputs for questions to one model, from one padded batch for each of its networks.

        A `paper` network takes one question at a time, since the points of many would not fit in memory.
        """
        outputs: list[dict[str, dict[str, Floats]]] = [{} for _ in questions]
        together = stack_fields([question.inputs for question in questions])
        for name in self._calibrations[questions[0].model].weights:
            if name in self._readers:
                batches = [{key: part[None] for key, part in one.paper_inputs[name].items()} for one in questions]
            else:
                batches = [together]
            results = map(self._networks[name], batches)
            rows = (
                dict(zip(arrays, row, strict=True)) for arrays in results for row in zip(*arrays.values(), strict=True)
            )
            for output, row in zip(outputs, rows, strict=True):
                output[name] = row
        return list(outputs)

    def answer(self, questions: Sequence[Question]) -> list[Prediction]:
        return [
            self.predict(question, outputs) for question, outputs in zip(questions, self.run(questions), strict=True)
        ]

    def predict(self, question: Question, outputs: Outputs) -> Prediction:
        calibration, table, axes = self._calibrations[question.model], question.room.table, question.room.layout.axes
        chances = calibration.object_chances(outputs, len(question.rows))
        seen = viewpoint(outputs, question.inputs, chances, question.room.floor)
        margin = calibration.found_margin(outputs, question.room.doubt)
        read = np.flatnonzero(question.rows < len(table))
        rows = question.rows[read]
        confidences, centers, sizes = np.zeros(len(table)), table.centers.copy(), table.sizes.copy()
        confidences[rows] = chances[read] * chance_of_found(margin)
        if question.room.is_detected and "vppnet" in outputs:
            scales, along = outputs["vppnet"]["scales"][read], np.cos(table.yaws[rows] - axes.heading)[:, None] ** 2
            centers[rows] += turn(outputs["vppnet"]["shifts"][read], axes.heading)
            sizes[rows] *= np.exp(along * scales + (1 - along) * scales[:, [1, 0, 2]])
        return Prediction(
            confidences=confidences,
            found=margin > 0,
            pose=axes.pose_out(seen.pose),
            pose_confidence=max(seen.view_scores),
            pose_given=bool(question.inputs.pose[3]),
            view_dependent=question.view_dependent,
            view_headings=tuple(heading + axes.heading for heading in seen.view_headings),
            view_scores=seen.view_scores,
            objects_read=len(table) - question.left_out,
            refined_centers=centers,
            refined_sizes=sizes,
        )


def _with_plain_names(table: ObjectTable) -> ObjectTable:
    labels = tuple(tuple((plain_name(name), chance) for name, chance in guesses) for guesses in table.labels)
    return replace(table, labels=labels)
