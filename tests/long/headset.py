"""Real Meta Quest meshes, alone and with no options: how much of the marked furniture is found and named?

    python -m tests.long.headset

The wearer marked some furniture with a box and one of a few kinds. A name is right if it is of that kind.
"""

import base64
import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from tests.long.recall import data_folder, scan_result
from vantage3d import Grounder
from vantage3d.errors import InvalidInput

KINDS = {
    "TABLE": "table desk counter nightstand",
    "COUCH": "couch sofa chair armchair bench ottoman stool",
    "STORAGE": "cabinet cabinets shelf bookshelf dresser closet wardrobe stand nightstand",
    "SCREEN": "tv monitor screen laptop",
    "LAMP": "lamp light",
    "PLANT": "plant",
    "BED": "bed",
}
"""The last words of the labels of each kind."""


def placed(entity, points):
    pose = entity["locatable_META"]
    turn = Rotation.from_quat([pose["orientation"][part] for part in "xyzw"])
    return turn.apply(points) + [pose["position"][part] for part in "xyz"]


def captures(data):
    """Each capture's name, its mesh, and its marked furniture as rows of an object table."""
    for path in sorted(data.glob("captures/quest_*.json")):
        mesh, rows = None, []
        for entity in json.loads(path.read_bytes())["spatialEntities"]:
            if stored := entity.get("triangleMesh_META"):
                vertices = np.frombuffer(base64.b64decode(stored["vertices"]), "<f4").reshape(-1, 3)
                faces = np.frombuffer(base64.b64decode(stored["indices"]), "<u4").reshape(-1, 3)
                mesh = trimesh.Trimesh(placed(entity, vertices.astype(float)), faces, process=False)
            elif (box := entity.get("bounded3D_META")) and entity["semanticLabel_META"] in KINDS:
                extent = [box["extent"][side] for side in ("width", "height", "depth")]
                corners = np.indices((2, 2, 2)).reshape(3, -1).T * extent + [box["offset"][part] for part in "xyz"]
                low, high = np.quantile(placed(entity, corners), [0, 1], axis=0)
                rows.append({"label": entity["semanticLabel_META"], "center": (low + high) / 2, "size": high - low})
        if mesh is not None:
            yield path.stem, mesh, rows


def main(data):
    marked, found, named = Counter(), Counter(), Counter()
    with Grounder() as grounder, tempfile.TemporaryDirectory() as folder:
        for name, mesh, rows in captures(data):
            mesh.export(path := Path(folder, f"{name}.ply"))
            try:
                scene = grounder.add_scene(path)
                print(name, scene.frame, f"{len(scene.objects)} objects")
            except InvalidInput as error:
                print(name, error.code, "; asked again with up and units")
                scene = grounder.add_scene(path, up="y", units="m")
            result = scan_result(scene.objects, rows)
            marked.update(row["label"] for row in rows)
            for label, match in zip(result.labels, result.matches(0.25), strict=True):
                if match >= 0:
                    kind = rows[match]["label"]
                    found[kind] += 1
                    named[kind] += label.split()[-1] in KINDS[kind].split()
    for kind, count in marked.items():
        print(f"{kind:8} {count:2} marked, {found[kind]:2} found, {named[kind]:2} named")
    print(
        f"of {marked.total()}: found {found.total() / marked.total():.1%}, named {named.total() / marked.total():.1%}"
    )


if __name__ == "__main__":
    main(data_folder())
