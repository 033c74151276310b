"""Training samples: an utterance, the room as some perception saw it, and all that is known of the answer."""

import math
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.geometry.pose import Pose
from vantage3d.language.expansion import expand
from vantage3d.language.lexicon import Lexicon
from vantage3d.language.views import depends_on_view, mirrored, sets_own_view
from vantage3d.language.words import split_words
from vantage3d.runtime.layout import Layout
from vantage3d.runtime.question import Inputs, relevance
from vantage3d.scene.detection.proposals import STRUCTURE
from vantage3d_training.data import augmentation
from vantage3d_training.data.mistakes import Sighting
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.grounding.corpus import Corpus
from vantage3d_training.grounding.supervision import cell_map, heading_map, with_camera
from vantage3d_training.synthesis.sentences.wording import request, with_typo
from vantage3d_training.synthesis.vocabulary import RARE_NOUNS, SYNONYMS


@dataclass(frozen=True)
class Targets:
    """What a sample teaches, in the axes of its inputs. Zeros pad every array, and stand for "not known"."""

    target: Floats
    """`(n,)` 1 at the target; all zeros where the room has none."""
    anchors: Floats
    """`(n,)`"""
    kinds: Floats
    """`(names,)` 1 at the target's true name."""
    noun: Floats
    """`(tokens,)` 1 at the words that are the target's name."""
    headings: Floats
    """`(36,)`"""
    cells: Floats
    """`(100,)`"""
    fronts: Floats
    """`(n, 2)` unit vectors."""
    classes: Ints
    """`(n,)` each object's true class, counted from 1, where its label does not give that away."""
    identity: Ints
    """`(2,)` the target's class, and its number among all training objects; each counted from 1."""
    true_box: Floats
    """`(6,)` the target's, where the sample has a detector's in its place."""
    needs_views: Bools
    """`()` whether the answer rests on a view that is not given."""


@dataclass(frozen=True)
class Recipe:
    """How one sample is to be made."""

    utterance: Utterance
    sighting: Sighting
    most_objects: int
    texts: int
    drop_unmentioned: float = 0
    """VPP-Net's curriculum: the chance that an object which the utterance does not mention is left out."""


class SampleMaker:
    def __init__(self, lexicon: Lexicon, corpus: Corpus) -> None:
        self._lexicon, self._corpus, self._rooms = lexicon, corpus, corpus.rooms

    def make(self, recipe: Recipe, rng: random.Random, noise: np.random.Generator) -> tuple[Inputs, Targets] | None:
        """`None` where the sighting has lost what the utterance needs."""
        said = self._with_poses(recipe.utterance, rng)
        sighting = _thinned(said, recipe, rng, noise)
        if said.target is not None and said.target not in sighting.sources:
            return None
        true_names = [said.scan.names[row] if row >= 0 else "" for row in sighting.sources.tolist()]
        kind = "" if said.target is None else said.scan.names[said.target]
        if kind and rng.random() < 0.065 and kind.split()[-1] in said.text.lower():
            sighting, said = sighting.take(_rows_that_cannot_fit(true_names, kind)), replace(said, target=None)
        if not len(sighting.sources):
            return None
        by_llm = self._corpus.expansions.get(said.text) if recipe.texts > 1 else None
        text, label, noun = said.text.lower(), kind, kind.rpartition(" ")[2]
        if by_llm is None:
            text, sighting, label, noun = _reworded(text, sighting, kind, rng)

        mirror = rng.random() < 0.5 and "clockwise" not in text
        table = augmentation.jittered(sighting.table, noise)
        if rng.random() < 0.05:
            table = augmentation.boxed_askew(table, rng.uniform(0, math.pi / 2))
        if rng.random() < 0.12:
            table = augmentation.without_color(table)
        if mirror:
            table, text = augmentation.mirrored_table(table), mirrored(text)
        speaker = augmentation.mirrored_pose(said.speaker) if mirror and said.speaker else said.speaker

        layout = Layout.of(table)
        rows = self._rows_to_read(layout, text, said, sighting, recipe.most_objects - (speaker is not None), noise)
        layout, sources = layout.take(rows), sighting.sources[rows]
        texts: Sequence[str] = expand(text) if recipe.texts > 1 else [text]
        if by_llm is not None:
            texts = list(map(mirrored, by_llm)) if mirror else by_llm
        inputs = Inputs.of(self._lexicon, layout, texts, np.ones(len(rows)), speaker)
        length = len(inputs.boxes)
        sources = np.append(sources, [-1] * (length - len(rows))).astype(np.int64)
        sure = inputs.chances.max(axis=1) == 1
        fronts = np.append(said.scan.fronts, np.nan)[sources]
        fronts = (math.pi - fronts if mirror else fronts) - layout.axes.heading
        classes = np.array(
            [self._corpus.classes.get(said.scan.names[row], 0) if row >= 0 else 0 for row in sources.tolist()]
        )
        found = said.target is not None
        true_box = np.zeros(6, dtype=np.float32)
        if said.target is not None and sighting.rough:
            box = said.scan.table.take([said.target])
            true_box[:] = layout.axes.boxes_in(augmentation.mirrored_table(box) if mirror else box)[0]
        names = (*layout.names, "")[: len(inputs.names)]
        return inputs, Targets(
            target=(sources == said.target).astype(np.float32),
            anchors=np.array([row in said.anchors for row in sources.tolist()], dtype=np.float32),
            kinds=np.array([found and name == label for name in names], dtype=np.float32),
            noun=np.array([False, *(word == noun for word in split_words(text))], dtype=np.float32),
            headings=heading_map(said, layout.axes, mirror=mirror) * np.float32(found),
            cells=cell_map(said, self._rooms.get(said.scan.scan_id), layout.axes, mirror=mirror) * np.float32(found),
            fronts=np.nan_to_num(np.stack([np.cos(fronts), np.sin(fronts)], axis=1)).astype(np.float32),
            classes=classes * ~sure,
            identity=self._corpus.identity(said),
            true_box=true_box,
            needs_views=np.array(found and not inputs.pose[3] and (bool(said.headings) or depends_on_view(text))),
        )

    def _with_poses(self, said: Utterance, rng: random.Random) -> Utterance:
        """With a camera where one is known, and sometimes with a pose that is handed to the model."""
        facts = self._rooms.get(said.scan.scan_id)
        if facts is None or said.target is None or said.speaker is not None:
            return said
        own_camera, said = said.camera, with_camera(said, facts, rng)
        if rng.random() > 0.08:
            return said
        if not depends_on_view(said.text) or (sets_own_view(said.text) and not re.search(r"\b(me|my)\b", said.text)):
            return replace(said, speaker=Pose(*facts.somewhere(rng), rng.uniform(0, 2 * math.pi)))
        return replace(said, speaker=said.camera) if own_camera or said.headings else said

    def _rows_to_read(
        self, layout: Layout, text: str, said: Utterance, sighting: Sighting, most: int, noise: np.random.Generator
    ) -> Ints:
        """Leaving out objects that the utterance does not name makes a step several times cheaper."""
        if len(layout.boxes) <= most:
            return np.arange(len(layout.boxes))
        priority = relevance(self._lexicon, layout, text) + 0.25 * noise.random(len(layout.boxes))
        priority[[row in said.anchors for row in sighting.sources.tolist()]] += 1
        for row in np.flatnonzero(sighting.sources == said.target):
            priority += np.sqrt(layout.chances @ layout.chances[row])
            priority[row] += 10
        return np.argsort(-priority)[:most]


def _rows_that_cannot_fit(names: Sequence[str], kind: str) -> Ints:
    """All but the target's kind. A sentence about an only "table" would fit a "coffee table" too, so that goes."""
    is_only = names.count(kind) == 1
    return np.flatnonzero([name != kind and not (is_only and name.endswith(f" {kind}")) for name in names])


def _thinned(said: Utterance, recipe: Recipe, rng: random.Random, noise: np.random.Generator) -> Sighting:
    """The sighting, at times without walls and floor, or with little but what the utterance mentions."""
    sighting, kind = recipe.sighting, rng.random()
    if kind > 0.2 and not recipe.drop_unmentioned:
        return sighting
    text, names = said.text.lower(), [*said.scan.names, "?"]
    needed = {names[row] for row in (*said.anchors, said.target) if row is not None}
    drop = max(recipe.drop_unmentioned, rng.uniform(0.5, 1) if kind < 0.09 else 0)
    draws = noise.random(len(sighting.sources))
    kept = [
        names[row] in needed
        or names[row].split()[-1] in text
        or (draw >= drop and (kind > 0.2 or names[row] not in STRUCTURE))
        for row, draw in zip(sighting.sources.tolist(), draws.tolist(), strict=True)
    ]
    return sighting.take(np.flatnonzero(kept))


def _reworded(text: str, sighting: Sighting, kind: str, rng: random.Random) -> tuple[str, Sighting, str, str]:
    """Other words in the text, in the labels or in both; and what the target's label and its head word then are."""
    label, spoken = kind, kind
    present = list(dict.fromkeys(guesses[0][0] for guesses in sighting.table.labels))
    renamed: dict[str, str] = {}
    choice = rng.random()
    if choice < 0.22:
        mentioned = [name for name in dict.fromkeys([kind, *present]) if name and re.search(rf"\b{name}\b", text)]
        for name in mentioned:
            pool = RARE_NOUNS if choice < 0.04 else SYNONYMS.get(name, ())
            other = rng.choice(pool) if pool and rng.random() < 0.7 else name
            if other not in present and not any(name != longer and name in longer for longer in mentioned):
                text = re.sub(rf"\b{name}(?=s?\b)", other, text)
                spoken = other if name == kind else spoken
                if choice < 0.04:
                    renamed[name] = other
    elif choice < 0.3:
        for name in present:
            if name in SYNONYMS and (other := rng.choice(SYNONYMS[name])) not in (*present, *renamed.values()):
                renamed[name] = other
    if renamed:
        labels = tuple(
            tuple((renamed.get(name, name), chance) for name, chance in each) for each in sighting.table.labels
        )
        sighting, label = replace(sighting, table=replace(sighting.table, labels=labels)), renamed.get(kind, kind)
    if rng.random() < 0.1 and text.startswith("the ") and not re.search(r"\b(is|are|has)\b", text):
        text = request(text, rng)
    if rng.random() < 0.12:
        text = with_typo(text, rng)
    if rng.random() < 0.3:
        text = text.rstrip(". ") + rng.choice(["", "."])
    return text, sighting, label, spoken.rpartition(" ")[2]
