"""Sentences that take two steps to resolve, or that do not begin with their target."""

import random

import numpy as np

from vantage3d_training.data.scene_graph import SceneGraph, clear_rank
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.synthesis.sentences.comparisons import FAR, NEAR, THAT_IS
from vantage3d_training.synthesis.sentences.wording import request, spin
from vantage3d_training.synthesis.vocabulary import plural

_CLOSE = 1.0
_BESIDE = "[next to|by|near|beside|close to|right by|over by|alongside]"


def by_what_holds_it(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """The pillow on the couch that is nearest the window: the anchor has twins too."""
    held, relation = rng.choice(
        2 * [(graph.on, "[on|on|on top of]")] + [(graph.above, "[above|over]"), (graph.above.T, "[under|below]")]
    )
    twins = [row for rows in graph.groups for row in rows]
    pairs = np.argwhere(held[np.ix_(twins, twins)]).tolist()
    if not pairs:
        return None
    target, base = (twins[at] for at in rng.choice(pairs))
    rows, holders = graph.kinds[graph.names[target]], graph.kinds[graph.names[base]]
    if rows == holders or held[rows, base].sum() > 1:
        return None
    name, volumes = graph.names[base], np.log(graph.sizes[holders] + 0.03).sum(axis=1)
    ways = [
        (volumes, f"[smaller|small|smallest] {name}", base),
        (-volumes, f"[bigger|big|larger|largest] {name}", base),
    ]
    for mark in {graph.landmark(rng) for _ in range(3)}:
        if mark is not None:
            gaps, what = graph.gaps[mark, holders], f"{name} {THAT_IS} @ the {graph.names[mark]}"
            ways += 2 * [(gaps, what.replace("@", NEAR), mark)] + [(-gaps, what.replace("@", FAR), mark)]
    ways = [way for way in ways if clear_rank(way[0], 0, 0.4) == holders.index(base)]
    if not ways:
        return None
    _, holder, anchor = rng.choice(ways)
    text = request(spin(f"the {graph.names[target]} {relation} the {holder}", rng), rng)
    return Utterance(graph.scan, text, target, tuple({base, anchor}))


def by_color_and_distance(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """The closest or the farthest among those of one colour."""
    rows, mark = graph.group(rng), graph.landmark(rng)
    color = graph.colors[rng.choice(rows)] if rows else None
    if mark is None or color is None:
        return None
    alike, (sign, relation) = [row for row in rows if graph.colors[row] == color], rng.choice([(1, NEAR), (-1, FAR)])
    pick = clear_rank(sign * graph.gaps[mark, alike], 0, 0.2)
    if len(alike) < 2 or pick is None:
        return None
    template = f"the {color} {graph.names[rows[0]]} {THAT_IS} {relation} the {graph.names[mark]}"
    return Utterance(graph.scan, request(spin(template, rng), rng), alike[pick], (mark,))


def by_any_of_a_kind(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """The only one that is beside some window, or the only one that is beside none."""
    rows, marks = graph.group(rng), graph.group(rng)
    if not rows or rows == marks:
        return None
    name, mark, gaps = graph.names[rows[0]], graph.names[marks[0]], graph.gaps[np.ix_(rows, marks)]
    nearest, sign = gaps.min(axis=1), rng.choice([1, 1, -1])
    pick = clear_rank(sign * nearest, 0, 0.5)
    if pick is None or np.sort(nearest)[0 if sign > 0 else -2] > _CLOSE:
        return None
    phrase = (
        f"{THAT_IS} {_BESIDE} [a {mark}|the {mark}|the {plural(mark)}|one of the {plural(mark)}]"
        if sign > 0
        else f"[[that is not|that isn't|not] {_BESIDE} [a|any] {mark}|{FAR} the {plural(mark)}|with no {mark} near it]"
    )
    anchor = marks[int(gaps[pick].argmin())]
    return Utterance(graph.scan, request(spin(f"the {name} {phrase}", rng), rng), rows[pick], (anchor,))


def landmark_first(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """By the door there is a bin; or, of two, not the one by the door but the other."""
    rows, anchor = graph.group(rng), graph.landmark(rng)
    if not rows or anchor is None:
        return None
    pick = clear_rank(graph.gaps[anchor, rows], 0, 0.4)
    if pick is None or graph.gaps[anchor, rows[pick]] > _CLOSE:
        return None
    name, mark = graph.names[rows[0]], graph.names[anchor]
    if len(rows) == 2 and rng.random() < 0.35:
        template = (
            f"[[not|ignore|forget|skip|leave|i don't want|i don't mean] the {name} {_BESIDE} the {mark}[,|.|;] "
            f"[|but|i want|i mean|take|get] the other [one|one|{name}]"
            f"|the other {name}, not the one {_BESIDE} the {mark}"
            f"|[one {name} is|there is a {name}] {_BESIDE} the {mark}[,|.] [i want|pick|it is] the other one"
            f"|[any|the|whichever] {name} [except|but|other than] the one {_BESIDE} the {mark}]"
        )
        return Utterance(graph.scan, spin(template, rng), rows[1 - pick], (anchor,))
    template = (
        f"[{_BESIDE} the {mark}[,|] [there is|there's|is|stands|sits|you will find|you'll see|i left] [a|a|the] {name}"
        f"|[see|you know|find|look at|go to] the {mark}[?|.|,] [|i want|grab|get|and take|it's] the {name} {_BESIDE} it"
        f"|the {mark} has a {name} {_BESIDE} it[. that one|, take that|. that is the {name} i mean|. bring it here]"
        f"|[there's|there is|is there|i left|i see] a {name} [|somewhere] {_BESIDE} the {mark}"
        f"[|, can you get it|. go there|. that one|, find it]"
        f"|the {name} [with|that has] the {mark} {_BESIDE} it|the {name} that the {mark} is {_BESIDE}]"
    )
    return Utterance(graph.scan, spin(template, rng), rows[pick], (anchor,))
