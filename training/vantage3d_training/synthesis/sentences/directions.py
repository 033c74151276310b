"""Sentences that are true only from somewhere: a view that they state, or the speaker's known pose."""

import math
import random
from dataclasses import replace

import numpy as np

from vantage3d.geometry.pose import Pose
from vantage3d_training.data.scene_graph import SceneGraph, clear_rank
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.synthesis.sentences.comparisons import FAR, THAT_IS
from vantage3d_training.synthesis.sentences.wording import ORDINALS, request, spin
from vantage3d_training.synthesis.vocabulary import plural

_FACING = (
    "[facing|facing|facing|when facing|looking at|looking at|if you face|when you look at|as you face"
    "|if you are facing|looking toward|standing facing|while facing|face|look at|when you are looking at"
    "|if i face|standing in front of and facing|turned toward|as you look at]"
)
_BACK_TO = "[with [your|your|my] back to|with [your|my] back [to|against|towards]|facing away from]"
_SEATED = {
    **dict.fromkeys(("couch", "armchair", "toilet"), "[sitting on|when you sit on|if you are sitting on|seen from]"),
    "bed": "[lying in|lying on|when you are in|if you were lying on]",
}
"""Landmarks that turn whoever uses them to face the way they do."""
_ENTERING = (
    "[entering through|coming in through|when you walk in|standing at|standing in|as you enter|looking in from"
    "|seen from|from|viewed from|walking in]"
)

Choice = tuple[int, str, tuple[int, ...]]
"""A target, the template of its noun phrase, and its anchors."""


def from_a_stated_view(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """Facing a landmark or the like objects themselves, with one's back to a landmark, or coming in at the door."""
    rows, mark = graph.group(rng), graph.landmark(rng)
    if not rows:
        return None
    if mark is None or rng.random() < 0.3:
        places = graph.centers[rows, :2]
        outward, spread = places.mean(axis=0) - graph.middle, np.ptp(places, axis=0)
        across = int(spread.argmin())
        if abs(outward[across]) < 0.4 or spread.min() > 0.6 * spread.max():
            return None
        heading = across * math.pi / 2 + (math.pi if outward[across] < 0 else 0)
        view, anchors = f"[{_FACING} the {plural(graph.names[rows[0]])}|]", tuple[int, ...]()
        stand = places.mean(axis=0) - 2.5 * np.array([math.cos(heading), math.sin(heading)])
    else:
        toward = graph.facing(mark)
        if toward is None:
            return None
        heading, stance, anchors = toward, _FACING, (mark,)
        stand = graph.centers[mark, :2] - 3 * np.array([math.cos(heading), math.sin(heading)])
        if rng.random() < (0.6 if graph.names[mark] == "door" else 0.17):
            stance = f"[{_ENTERING}|{_ENTERING}|{_BACK_TO}]" if graph.names[mark] == "door" else _BACK_TO
            heading, stand = toward + math.pi, graph.centers[mark, :2]
        elif graph.names[mark] in _SEATED and rng.random() < 0.2:
            heading, stance, stand = toward + math.pi, _SEATED[graph.names[mark]], graph.centers[mark, :2]
        view = f"{stance} the {graph.names[mark]}"
    pose = Pose(float(stand[0]), float(stand[1]), heading)
    beside = _beside_a_landmark(graph, rows, mark, pose, rng) if anchors and rng.random() < 0.25 else None
    choice = beside or _in_the_row(graph, rows, pose, "[the|the|the|your]", rng)
    if choice is None:
        return None
    phrase, view = request(spin(choice[1], rng), rng), spin(view, rng)
    if not view:
        text = phrase
    elif rng.random() < 0.8:
        text = f"{view}{rng.choice([',', ',', ',', '', '.'])} {phrase}"
    else:
        text = f"{phrase}{', ' if not view.startswith(('when', 'if', 'as', 'while')) else ' '}{view}"
    return Utterance(graph.scan, text, choice[0], anchors, headings=(heading,))


def from_the_speaker(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """On my left, behind me, nearest to me, or plain left and right, for a speaker who may stand anywhere."""
    rows = graph.group(rng)
    if not rows:
        return None
    x, y = graph.somewhere(rng, margin=rng.choice([0, 0, 1.5]))
    pose = Pose(x, y, rng.uniform(0, 2 * math.pi))
    kind = rng.random()
    if kind < 0.55 or rng.random() < 0.3:
        to_x, to_y = graph.centers[rows, :2].mean(axis=0) - (x, y)
        pose = replace(pose, heading=math.atan2(to_y, to_x) + rng.gauss(0, 0.25))
    if kind < 0.45:
        choice = _in_the_row(graph, rows, pose, "[the|the|my]", rng)
    elif kind < 0.55:
        choice = _beside_a_landmark(graph, rows, graph.landmark(rng), pose, rng)
    else:
        choice = _around_the_speaker(graph, rows, pose, rng)
    if choice is None:
        return None
    text = request(spin(choice[1], rng), rng)
    return Utterance(graph.scan, text, choice[0], choice[2], headings=(pose.heading,), camera=pose, speaker=pose)


def _in_the_row(graph: SceneGraph, rows: list[int], pose: Pose, whose: str, rng: random.Random) -> Choice | None:
    name, (side, other), rank = graph.names[rows[0]], rng.sample(["left", "right"], 2), 0
    if len(rows) > 2 and rng.random() < 0.35:
        rank = rng.randrange(1, min(len(rows), len(ORDINALS)))
    across, ahead = graph.seen_from(pose, rows).T
    across = across if side == "left" else -across
    pick = clear_rank(across, rank, 0.12)
    # Order across the view and order by bearing are both fair readings, so they must agree.
    if pick is None or ((ahead > 0).all() and clear_rank(np.arctan2(across, ahead), rank, 0.02) != pick):
        return None
    if rank:
        nth = ORDINALS[rank]
        phrase = (
            f"the [{nth} {name} from the {side}|{name} {THAT_IS} {nth} from the {side}|{nth} {name} [counting"
            f"|starting] from the {side}|{nth} {name} from {side} to {other}]"
        )
        if len(rows) == 2 * rank + 1 and rng.random() < 0.4:
            phrase = f"the [[middle|center] {name}|{name} in the middle]"
    elif len(rows) == 2 and rng.random() < 0.1:
        phrase = f"the {name}[ that is not| that isn't|, not the one] on the {other}"
    else:
        phrase = (
            f"the [{name} {THAT_IS} [on|on|to] {whose} {side} [|||side|hand side]|{name} on {whose} {side}"
            f"|{side} {name}"
            f"|[{side}most|{side}most|{side} most|far {side}|{side} hand] {name}"
            f"|[{name} [on the far|furthest to the|farthest|all the way to the|at the far] {side}"
            f"|{ORDINALS[0]} {name} from the {side}|last {name} on the {side}]]"
        )
    return rows[pick], phrase, ()


def _beside_a_landmark(
    graph: SceneGraph, rows: list[int], mark: int | None, pose: Pose, rng: random.Random
) -> Choice | None:
    if mark is None:
        return None
    across, ahead = (graph.seen_from(pose, rows) - graph.seen_from(pose, [mark])).T
    along, aside, phrase = rng.choice(
        2
        * [
            (-across, ahead, "[to the left|left|on the left [side|]] of"),
            (across, ahead, "[to the right|right|on the right [side|]] of"),
        ]
        + [(-ahead, across, "in front of"), (ahead, across, "behind")]
    )
    fits = np.flatnonzero(along > 0)
    if len(fits) != 1 or along[fits[0]] < max(0.2, 0.5 * abs(aside[fits[0]])):
        return None
    return rows[fits[0]], f"the {graph.names[rows[0]]} {THAT_IS} {phrase} the {graph.names[mark]}", (mark,)


def _around_the_speaker(graph: SceneGraph, rows: list[int], pose: Pose, rng: random.Random) -> Choice | None:
    name, (across, ahead) = graph.names[rows[0]], graph.seen_from(pose, rows).T
    distances = np.hypot(across, ahead)
    if rng.random() < 0.4:
        me = "[me|me|me|where i am|where i'm standing|my position|us]"
        values, rank, phrase = rng.choice(
            3
            * [
                (
                    distances,
                    0,
                    f"the [{name} {THAT_IS} [closest to|nearest to|nearest|closer to|next to|near|close to] {me}"
                    f"|[closest|nearest] {name} [to me|]]",
                )
            ]
            + 2 * [(-distances, 0, f"the [{name} {THAT_IS} {FAR} {me}|[farthest|furthest|far] {name} [from me|]]")]
            + [
                (
                    distances,
                    1,
                    f"the [{name} {ORDINALS[1]} [closest|nearest]|{ORDINALS[1]} [closest|nearest] {name}] to me",
                )
            ]
        )
        pick = clear_rank(values, rank, 0.25)
        return None if pick is None else (rows[pick], phrase, ())
    along, phrase = rng.choice(
        [
            (-across, "[on|to] my left [||side|hand side]"),
            (across, "[on|to] my right [||side|hand side]"),
            (-across, "[to the|on the|] left of me"),
            (across, "[to the|on the|] right of me"),
            *2 * [(-ahead, "[behind me|behind me|right behind me|at my back|behind my back|to my rear]")],
            *2
            * [
                (
                    ahead,
                    "[in front of me|in front of me|ahead of me|straight ahead|right in front of me|i am facing"
                    "|i'm looking at]",
                )
            ],
        ]
    )
    alignment = along / (distances + 0.05)
    pick = clear_rank(-alignment, 0, 0.25)
    if pick is None or alignment[pick] < 0.3 or np.sort(alignment)[-2] > (0.75 if along is ahead else 0.3):
        return None
    return rows[pick], f"the {name} {THAT_IS} {phrase}", ()
