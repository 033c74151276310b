"""Format 1 manifests as format 2. They declared nothing: an entry was whatever its folder's name said."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from vantage3d.inference.manifest import FORMAT_VERSION, Kind, Manifest

Highest = Callable[[str], tuple[int, Manifest] | None]
"""The highest format 1 version of a name, with its migrated manifest."""

KINDS: dict[str, Kind] = {
    "text": "text",
    "labeller": "labeller",
    "viewrefer": "grounder",
    "vppnet": "grounder",
    "ensemble": "ensemble",
    "detector": "detector",
}

_RENAMED = {"chances": "probabilities", "traits": "features", "reach": "half_extent"}
_OBJECTS = ["batch", "objects"]
_OUTPUTS: dict[str, Mapping[str, Sequence[int | str]]] = {
    "labeller": {"chances": [*_OBJECTS, "classes"]},
    "viewrefer": {
        "objects": _OBJECTS,
        "found": ["batch"],
        "views": ["batch", 4, "objects"],
        "block_views": ["batch", "blocks", "views"],
    },
    "vppnet": {
        "objects": _OBJECTS,
        "found": ["batch"],
        "headings": ["batch", 36],
        "cells": [*_OBJECTS, 100],
        "shifts": [*_OBJECTS, 3],
        "scales": [*_OBJECTS, 3],
    },
    "detector": {
        "states": ["patches", "width"],
        "patch_labels": ["patches", "labels"],
        "votes": ["patches", 6],
        "affinities": ["patches", "ranges", "neighbours"],
        "qualities": ["proposals", 3],
        "labels": ["proposals", "labels"],
        "refined": ["proposals", 6],
    },
}


def from_format_1(name: str, version: int, fields: Mapping[str, Any], highest: Highest) -> Manifest:
    """The manifest of a folder whose name is one of `KINDS`. It pins the entries that it used to be served with."""
    kind = KINDS[name]
    config = dict(fields.get("config", {}))
    text_checksum = config.pop("text", None)
    paper = config.pop("paper", {})
    migrated = {
        **fields,
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "features_version": config.pop("features_version", 1),
        "inputs": _declared(fields.get("inputs", {})),
        "outputs": _declared(_OUTPUTS.get(name, {})),
        "config": config | paper,
    }
    if kind == "grounder":
        members = {"text": text_checksum}
        if labeller := highest("labeller"):
            members["labeller"] = labeller[1].checksum
        migrated |= {"architecture": f"paper_{name}" if paper else name, "priority": 1, "members": members}
    elif kind == "ensemble":
        migrated["priority"] = 2
        if "members" not in fields:
            migrated |= _pinned_networks(version, config["calibration"]["weights"], highest)
    return Manifest.model_validate(migrated)


def _declared(shapes: Mapping[str, Sequence[int | str]]) -> dict[str, Any]:
    return {
        _RENAMED.get(tensor, tensor): {"shape": shape, "tensor": tensor if tensor in _RENAMED else None}
        for tensor, shape in shapes.items()
    }


def _pinned_networks(version: int, names: Mapping[str, float], highest: Highest) -> dict[str, Any]:
    """An ensemble's stated accuracy is withheld where a network is newer than the ensemble: it was not measured."""
    networks = {name: found for name in names if (found := highest(name))}
    fields: dict[str, Any] = {"members": {name: manifest.checksum for name, (_, manifest) in networks.items()}}
    if any(their_version > version for their_version, _ in networks.values()):
        fields["accuracy"] = {}
    return fields
