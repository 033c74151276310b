"""Sentences that tell like objects apart, and are true from anywhere."""

import random

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d_training.data.scene_graph import SceneGraph, clear_rank
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.synthesis.sentences.wording import ORDINALS, request, spin
from vantage3d_training.synthesis.vocabulary import plural

THAT_IS = "[|||that is|that is|which is|that's]"
NEAR = (
    "[closest to|closest to|nearest to|nearest|closer to|nearer to|close to|near|next to|beside|by"
    "|[right next to|adjacent to|alongside]]"
)
FAR = (
    "[farthest from|furthest from|far from|far away from|[farther|further] [|away] from|[farthest"
    "|furthest] away from|[away from|most distant from]]"
)
_NOT = "[not|that is not|that isn't|which is not|that's not]"

# The least step that people notice (in the logarithm of a length, or as stated), then the words for least and most.
_MEASURES = {
    "volume": (0.4, "[smallest|smaller|small|little|tiniest]", "[biggest|largest|bigger|larger|big|large]"),
    "height": (0.15, "[shortest|shorter|short]", "[tallest|taller|tall]"),
    "length": (0.2, "[narrowest|narrower|narrow]", "[longest|longer|long|widest|wider|wide]"),
    "level": (0.2, "[lowest|lower|bottom|bottommost]", "[highest|higher|top|upper|topmost]"),
    "brightness": (25, "[darkest|darker|dark]", "[lightest|lighter|brighter|brightest|light colored]"),
}


def _said(graph: SceneGraph, template: str, target: int, anchors: tuple[int, ...], rng: random.Random) -> Utterance:
    return Utterance(graph.scan, request(spin(template, rng), rng), target, anchors)


def by_distance(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """The closest, the second closest or the farthest from a landmark."""
    rows, anchor = graph.group(rng), graph.landmark(rng)
    if not rows or anchor is None:
        return None
    name, mark, sign = graph.names[rows[0]], graph.names[anchor], rng.choice([1, -1])
    rank = rng.choice([1, 1, 2]) if len(rows) > 2 and rng.random() < 0.15 else 0
    pick = clear_rank(sign * graph.gaps[anchor, rows], rank, rng.choice([0.1, 0.3]))
    if pick is None:
        return None
    relation, other = (NEAR, FAR)[::sign]
    most, to = ("[closest|nearest]", "to") if sign > 0 else ("[farthest|furthest]", "from")
    style = rng.random()
    if rank:
        template = f"the [{name} {THAT_IS} {ORDINALS[rank]} {most}|{ORDINALS[rank]} {most} {name}] {to} the {mark}"
    elif len(rows) == 2 and style < 0.16:
        template = f"the [{name} {_NOT}|{name}, [but|] not the one] {other if sign > 0 else NEAR} the {mark}"
    elif style < 0.75:
        template = f"the {name} {THAT_IS} {relation} the {mark}"
    elif style < 0.85:
        template = f"the {most} {name} {to} the {mark}"
    elif style < 0.86:
        extreme = "[least|shortest|smallest]" if sign > 0 else "[greatest|longest|largest]"
        template = f"the {name} [at|with] the {extreme} distance [from|to] the {mark}"
    else:
        template = (
            f"[[of|out of|among] [the|all the] {plural(name)}, [the one|whichever is"
            f"|pick the one] {relation} the {mark}"
            f"|there are [some|several|a few] {plural(name)} [here|]. [i want|take|it is] the one {relation} the {mark}"
            f"|[which|whichever|what] {name} is {relation} the {mark}"
            f"|[find|locate|see] the {mark}[,|.] [then|now|and] [take|choose|find] the {name} {relation} it]"
        )
        return Utterance(graph.scan, spin(template, rng), rows[pick], (anchor,))
    return _said(graph, template, rows[pick], (anchor,), rng)


def _measure(graph: SceneGraph, rows: list[int], measure: str) -> Floats:
    sides = np.log(graph.scan.table.sizes[rows] + 0.03)
    values = {
        "volume": sides.sum(axis=1),
        "height": sides[:, 2],
        "length": sides[:, :2].max(axis=1),
        "level": graph.centers[rows, 2],
        "brightness": graph.scan.table.colors[rows].mean(axis=1),
    }
    return np.asarray(values[measure])


def by_measure(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """The biggest, the second tallest, the darker of the two."""
    rows, measure, sign = graph.group(rng), rng.choice([*_MEASURES, "volume"]), rng.choice([1, -1])
    values, (margin, least, most) = _measure(graph, rows, measure), _MEASURES[measure]
    rank = int(len(rows) > 2 and rng.random() < 0.2)
    if not rows or np.isnan(values).any() or (pick := clear_rank(sign * values, rank, margin)) is None:
        return None
    name, (word, other) = graph.names[rows[0]], (least, most)[::sign]
    if rank:
        template = f"the {ORDINALS[rank]} {word} {name}"
    elif len(rows) == 2 and rng.random() < 0.25:
        template = f"the [{name} {_NOT} the {other} one|{name}, not the {other} one|{word} {name}, not the {other} one]"
    else:
        count = "two" if len(rows) == 2 else ""
        template = (
            f"the [{word} {name}|{word} {name}|{word} {name} in the room|{word} [|one] of the {count} {plural(name)}"
            f"|{name} that is [the|] {word} [||than the [other one|others|rest]]]"
        )
    return _said(graph, template, rows[pick], (), rng)


def by_color(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """The only one of its colour, or the only one not of the others'."""
    rows = graph.group(rng)
    if not rows:
        return None
    target = rng.choice(rows)
    name, color, others = graph.names[target], graph.colors[target], [row for row in rows if row != target]
    colors = {graph.colors[row] for row in others}
    contrast = np.abs(graph.scan.table.colors[others] - graph.scan.table.colors[target]).max(axis=1).min()
    if color in colors or not contrast > 20:
        return None
    if len(colors) == 1 and (theirs := colors.pop()) and (color is None or rng.random() < 0.3):
        return _said(graph, f"the {name}[ {_NOT} {theirs}|, not the {theirs} one]", target, (), rng)
    return (
        _said(graph, f"the [{color} {name}|{color} {name}|{name} that is {color}]", target, (), rng) if color else None
    )


def by_support(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """The only one on, over or under some kind of thing, or the only one that is not."""
    rows = graph.group(rng)
    relation, said, denied = rng.choice(
        [
            (graph.on, f"{THAT_IS} [on|on|on top of|sitting on|lying on|resting on|atop] the @", f"{_NOT} on the @"),
            (
                graph.on.T,
                "[with [a|the] @ on [it|top|top of it]|that has a @ on it|holding the @|supporting the @]",
                "[without a @|with no @|that doesn't have a @] [on it|]",
            ),
            (graph.above, f"{THAT_IS} [above|over|hanging over|hanging above] the @", f"{_NOT} [above|over] the @"),
            (graph.above.T, f"{THAT_IS} [under|below|beneath|underneath] the @", f"{_NOT} [under|below] the @"),
        ]
    )
    related = [
        row for row in np.flatnonzero(relation[rows].any(axis=0)).tolist() if row in graph.things and row not in rows
    ]
    if not related:
        return None
    anchor = rng.choice(related)
    holds = relation[rows][:, graph.kinds[graph.names[anchor]]].any(axis=1)
    if (~holds).sum() == 1 and (holds.sum() > 1 or rng.random() < 0.3):
        holds, said = ~holds, denied
    if holds.sum() != 1:
        return None
    template = f"the {graph.names[rows[0]]} {said.replace('@', graph.names[anchor])}"
    return _said(graph, template, rows[int(holds.argmax())], (anchor,), rng)


def between(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """The only one between two landmarks."""
    rows = graph.group(rng)
    if not rows or len(graph.singles) < 2:
        return None
    marks = rng.sample(graph.singles, min(8, len(graph.singles)))
    offsets = graph.centers[marks, :2] - graph.centers[rows, None, :2]
    directions = offsets / (np.linalg.norm(offsets, axis=-1, keepdims=True) + 0.05)
    cosines = directions @ directions.transpose(0, 2, 1)
    best, second = np.sort(cosines, axis=0)[:2]
    pairs = np.argwhere((best < -0.8) & (second > -0.2)).tolist()
    if not pairs:
        return None
    first, last = rng.choice(pairs)
    template = (
        f"the {graph.names[rows[0]]} {THAT_IS} [between|between|in between|in the middle of|in the center of] "
        f"the {graph.names[marks[first]]} and [the|the|] {graph.names[marks[last]]}"
    )
    return _said(graph, template, rows[int(cosines[:, first, last].argmin())], (marks[first], marks[last]), rng)


def by_place(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """In the corner, in the middle of the room or of its like, on the floor, or by itself."""
    rows = graph.group(rng)
    if not rows:
        return None
    to_walls = np.minimum(graph.low[rows, :2] - graph.bounds[0], graph.bounds[1] - graph.high[rows, :2])
    places = graph.centers[rows, :2]
    options = [
        (np.hypot(*to_walls.T), 0.6, 0.5, "[in|nearest|tucked in] the corner [|of the room]"),
        (to_walls.min(axis=1), 0.3, 0.4, "[against|by|along|closest to] the wall"),
        (np.hypot(*(places - graph.middle).T), 1.2, 0.6, "[in|closest to] the [middle|center|centre] of the room"),
        (graph.low[rows, 2] - np.median(graph.low[:, 2].clip(max=0.1)), 0.12, 0.3, "on the [floor|ground]"),
    ]
    if len(rows) > 2:
        options.append(
            (
                -np.sort(graph.distances[np.ix_(rows, rows)])[:, 1],
                -1,
                0.7,
                "[by itself|on its own|alone|away from the others]",
            )
        )
    if len(rows) in (3, 5):
        options += 2 * [(np.hypot(*(places - places.mean(axis=0)).T), 0.4, 0.2, "in the [middle|center]")]
    values, limit, margin, phrase = rng.choice(options)
    pick = clear_rank(values, 0, margin)
    if pick is None or values[pick] > limit:
        return None
    name = graph.names[rows[0]]
    if len(rows) == 2 and rng.random() < 0.25:
        return _said(graph, f"the {name} {_NOT} {phrase}", rows[1 - pick], (), rng)
    return _said(graph, f"the {name} {THAT_IS} {phrase}", rows[pick], (), rng)
