"""Sentences that describe one object without setting it against its like: a bare name, or several plain statements."""

import math
import random
from collections import Counter

import numpy as np

from vantage3d.geometry.pose import Pose
from vantage3d_training.data.scene_graph import SceneGraph
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.synthesis.sentences.wording import request, spin
from vantage3d_training.synthesis.vocabulary import RARE_NOUNS, SYNONYMS, USES

_NOUNS = (
    *SYNONYMS,
    *SYNONYMS,
    *RARE_NOUNS,
    "piano",
    "guitar",
    "clock",
    "fan",
    "mirror",
    "printer",
    "bench",
    "keyboard",
)
_IS = "[is|is|is|is located|is placed|sits|is sitting|stands|is positioned]"


def by_name(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """ "The bed": the data sets' targets always have a twin, so they never teach this."""
    if not graph.things:
        return None
    target = rng.choice(graph.singles if graph.singles and rng.random() < 0.75 else graph.things)
    return _asking_for(graph, target, _noun(graph, target, rng, 0.35), rng)


def by_last_word(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """ "The table", in a room whose only tables are coffee tables."""
    nouns = {name: name.split()[-1] for name in graph.kinds}
    counts = Counter(noun.removesuffix("s") for noun in nouns.values())
    names = [name for name, noun in nouns.items() if name != noun and counts[noun.removesuffix("s")] == 1]
    if not names:
        return None
    name = rng.choice(names)
    return _asking_for(graph, rng.choice(graph.kinds[name]), nouns[name], rng)


def _asking_for(graph: SceneGraph, target: int, noun: str, rng: random.Random) -> Utterance:
    phrase = f"{rng.choice(['the', 'the', 'the', 'that', 'a', 'my', ''])} {noun}"
    if rng.random() < 0.35 and (clause := _clause(graph, target, None, rng)):
        return Utterance(graph.scan, request(f"{phrase} {clause[0]}".strip(), rng), target, clause[1])
    return Utterance(graph.scan, request(phrase.strip(), rng), target)


def by_use(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """What the object is for, in place of its name."""
    kinds, use = rng.choice(list(USES.items()))
    rows = [row for row in graph.things if graph.names[row] in kinds]
    return Utterance(graph.scan, spin(use, rng), rng.choice(rows)) if rows else None


def of_nothing(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """A thing that the room does not have, perhaps beside one that it has."""
    noun = rng.choice(_NOUNS)
    present = {word for name in graph.names for other in (name, *SYNONYMS.get(name, ())) for word in other.split()}
    if present.intersection(noun.split()):
        return None
    template = f"the [||||big|small|white|black|red] {noun}"
    if graph.things and rng.random() < 0.5:
        template += (
            " [[next to|near|closest to|by|on|under|left of"
            f"|far from] the {graph.names[rng.choice(graph.things)]}|on the [left|right]]"
        )
    return Utterance(graph.scan, request(spin(template, rng), rng), None)


def at_length(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """ "This is a brown chair. It is left of the desk.", by someone who looks at it. It may fit a twin too."""
    described = [row for row in graph.things if graph.cameras[row]]
    if not graph.things:
        return None
    target = rng.choice(described or graph.things)
    if described:
        camera = rng.choice(graph.cameras[target])
    else:
        x, y = (np.array(graph.somewhere(rng)) + graph.middle) / 2
        camera = Pose(x, y, math.atan2(graph.centers[target, 1] - y, graph.centers[target, 0] - x))
    clauses = dict(filter(None, (_clause(graph, target, camera, rng) for _ in range(rng.choice([1, 2, 2, 3])))))
    if not clauses:
        return None
    name, noun, (first, *rest) = graph.names[target], _noun(graph, target, rng, 0.8), clauses
    it = f"[it|it|it|the {name}|this {name}]"
    template = rng.choice(
        [
            f"[this is|there is|it is|that is|the object is] a {noun}. {it} {_IS} {first}",
            f"[this is|there is|it is] a {noun} [|placed|sitting|located] {first}",
            f"[the|the|a|this] {noun} {_IS} {first}",
            f"[the|this] {name} {_IS} {first}. [it is|the {name} is] [a {noun}|{graph.colors[target] or 'dark'} ["
            "|and rectangular|in color]]",
        ]
    )
    template += "".join(f"[. {it} {_IS}|. {it} is| and|,] {clause}" for clause in rest) + "."
    anchors = tuple(anchor for mentioned in clauses.values() for anchor in mentioned)
    return Utterance(graph.scan, spin(template, rng), target, anchors, camera=camera)


def _noun(graph: SceneGraph, row: int, rng: random.Random, detail: float) -> str:
    """The object's name; with probability `detail`, what people called it or its colour too."""
    if rng.random() > detail:
        return graph.names[row]
    if graph.phrases[row] and rng.random() < 0.8:
        return rng.choice(graph.phrases[row]).lower().replace("[", "").replace("]", "").replace("|", "")
    return f"{graph.colors[row] or ''} {graph.names[row]}".strip()


def _clause(
    graph: SceneGraph, target: int, camera: Pose | None, rng: random.Random
) -> tuple[str, tuple[int, ...]] | None:
    """Where the object is, by a neighbour that is near and large. Sides need a camera."""
    others = [row for row in graph.things if row != target and graph.gaps[target, row] < 1.5]
    if not others or rng.random() < 0.12:
        to_walls = np.minimum(graph.low[target, :2] - graph.bounds[0], graph.bounds[1] - graph.high[target, :2])
        if to_walls.max() < 0.45:
            return spin("in [the|a] corner [|of the room]", rng), ()
        if to_walls.min() < 0.3:
            return spin(
                "[on|mounted on] the wall" if graph.low[target, 2] > 0.7 else "[against|along] the wall", rng
            ), ()
        return (spin("in the [middle|center] of the room", rng), ()) if to_walls.min() > 1.2 else None
    weights = np.exp(-2.5 * graph.gaps[target, others]) * np.sqrt(graph.sizes[others].max(axis=1))
    (anchor,) = rng.choices(others, (weights / [len(graph.kinds[graph.names[row]]) ** 0.7 for row in others]).tolist())
    if graph.on[target, anchor]:
        relation = "[on|on|on top of|atop]"
    elif graph.above[target, anchor]:
        relation = "[above|over]"
    elif graph.above[anchor, target]:
        relation = "[under|below|beneath|underneath]"
    elif camera is None or rng.random() < 0.35:
        at = "|at|at" if graph.names[anchor].endswith(("table", "desk")) and "chair" in graph.names[target] else ""
        relation = (
            f"[next to|next to|near|beside|by|close to{at}]"
            if graph.gaps[target, anchor] < 0.7
            else "[near|across from|opposite]"
        )
    else:
        across, ahead = np.subtract(*graph.seen_from(camera, [target, anchor]))
        side = "right" if across > 0 else "left"
        depth = "behind" if ahead > 0 else "in front of"
        relation = (
            f"[to the {side}|to the {side}|{side}|on the {side} [side|]] of"
            if abs(across) > 0.7 * abs(ahead)
            else depth
        )
    article = "[another|the other]" if graph.names[anchor] == graph.names[target] else "[the|the|a]"
    return spin(f"{relation} {article} {_noun(graph, anchor, rng, 0.2)}", rng), (anchor,)
