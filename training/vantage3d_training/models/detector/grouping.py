"""The proposals that the patch network's present beliefs give in one room, with what is true of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.sparse import vstack

from vantage3d.geometry.arrays import Floats
from vantage3d.scene.detection.proposals import Links, Proposals, membership
from vantage3d.scene.table import STRUCTURE
from vantage3d_training.samples.patches import Example

Grouped = dict[str, NDArray[Any]]
"""The proposal network's inputs, `is_scored` for each proposal, and `surface_ious` and `may_match` with each object."""

_PROPOSAL_MULTIPLE = 64
_BY_OBJECT = ("surface_ious", "may_match")


@dataclass(frozen=True)
class Beliefs:
    room: Example
    affinities: Floats
    votes: Floats
    structure: Floats
    most_proposals: int
    seed: tuple[int, ...]


def grouped(beliefs: Beliefs) -> Grouped:
    """Some of the proposals, and then the true groups, which teach names alone: they are better than any to score."""
    room, patches = beliefs.room, beliefs.room.patches
    links = Links.from_affinities(patches, beliefs.affinities)
    found = Proposals.from_beliefs(patches, links, beliefs.votes, beliefs.structure)
    found = found.take(np.random.default_rng(beliefs.seed).permutation(len(found))[: beliefs.most_proposals])
    is_object = ~np.isin(room.names, STRUCTURE)
    owned = np.flatnonzero(np.r_[is_object, False][room.owners])
    true_groups = membership(room.owners[owned], owned, len(room.names), len(patches))
    members = vstack([found.members, true_groups[np.unique(room.owners[owned])]], format="csr")
    areas = members @ patches.areas
    shared = (members.multiply(patches.areas) @ true_groups.T).toarray()
    is_judged = members @ (patches.areas * room.is_judged) > areas / 2
    return Proposals.from_members(patches, members).network_inputs(patches, links) | {
        "is_scored": (np.arange(len(areas)) < len(found)) & is_judged,
        "surface_ious": shared / (areas[:, None] + true_groups @ patches.areas - shared),
        "may_match": np.tile(is_object, (len(areas), 1)),
    }


def joined(parts: Sequence[Grouped], starts: Sequence[int]) -> Grouped:
    """Of rooms side by side, whose patches begin at `starts`. Some repeat, so that few shapes occur."""
    whole = {name: np.concatenate([part[name] for part in parts]) for name in parts[0] if name not in _BY_OBJECT}
    whole |= {name: block_diag(*(part[name] for part in parts)) for name in _BY_OBJECT}
    whole["members"] += np.repeat(starts, [len(part["members"]) for part in parts])[:, None]
    count = len(whole["members"])
    rows = np.resize(np.arange(count), count + -count % _PROPOSAL_MULTIPLE)
    return {name: array[rows] for name, array in whole.items()}
