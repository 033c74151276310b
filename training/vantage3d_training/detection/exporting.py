"""Export a trained detector to a model store: ONNX, checked against PyTorch, and calibrated."""

import inspect
import tempfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from vantage3d.clouds.cloud import Cloud
from vantage3d.runtime.store import Entry, Manifest, ModelStore
from vantage3d.scene.detection.inference import PATCH_NETWORK, PROPOSAL_NETWORK
from vantage3d.scene.detection.patches import Patches
from vantage3d.scene.detection.proposals import Links, Proposals, membership
from vantage3d.scene.detection.surface import Surface
from vantage3d.scene.detector import FEATURES_VERSION, NAME, Calibration, Detector
from vantage3d_training.data.folders import is_for_tuning, training_scans
from vantage3d_training.data.scans import Scan
from vantage3d_training.detection.calibration import calibrate
from vantage3d_training.detection.networks import DetectorConfig, DetectorNetworks, PatchOutputs, ProposalOutputs
from vantage3d_training.detection.training import CHECKPOINT, Recipe
from vantage3d_training.export.exportable import Exportable
from vantage3d_training.export.to_onnx import export_onnx, load_weights
from vantage3d_training.fitting import read_checkpoint

_PER_PROPOSAL = ("members", "bounds", "cohesion")
_MOST_TUNING_SCANS = 40


def export_detector(run_dir: Path, store: ModelStore) -> Entry:
    """Add the detector that was trained in `run_dir` to a store, as its next version."""
    checkpoint = read_checkpoint(run_dir / CHECKPOINT)
    recipe, config = Recipe(**checkpoint["config"]["recipe"]), DetectorConfig(**checkpoint["config"]["network"])
    networks = DetectorNetworks(config).eval()
    networks.load_state_dict(checkpoint["model"])
    parts = _exportables(networks)
    contents = {filename: export_onnx(*part) for filename, part in parts.items()}
    settings = {"features_version": FEATURES_VERSION, "network": asdict(config), "calibration": asdict(Calibration())}
    manifest = Manifest(
        licence=checkpoint["licence"],
        data=checkpoint["data"],
        command=checkpoint["command"],
        seed=recipe.seed,
        inputs={name: list(shape) for part in parts.values() for name, shape in part.shapes.items()},
        config=settings,
    )
    scans = [scan for scan in (training_scans(Path(recipe.data)) if recipe.data else []) if is_for_tuning(scan[0].stem)]
    if scans:
        with tempfile.TemporaryDirectory() as folder:
            ModelStore(Path(folder)).add(NAME, manifest, contents)
            calibration = calibrate(
                Detector(ModelStore(Path(folder))), [Scan.read(*s) for s in scans[:_MOST_TUNING_SCANS]]
            )
        manifest = manifest.model_copy(update={"config": settings | {"calibration": asdict(calibration)}})
    return store.add(NAME, manifest, contents)


def exportables(entry: Entry) -> dict[str, Exportable]:
    """The networks of an entry by the names of their files, rebuilt from the weights in those."""
    parts = _exportables(DetectorNetworks(DetectorConfig(**entry.manifest.config["network"])).eval())
    for filename, part in parts.items():
        load_weights(part.network, entry.read(filename))
    return parts


def _exportables(networks: DetectorNetworks) -> dict[str, Exportable]:
    probes = [_probe(networks, points, groups) for points, groups in ((3000, 7), (9000, 40), (30, 1))]
    return {
        filename: Exportable(network, _shapes(network, probes[0]), outputs._fields, probes)
        for filename, network, outputs in (
            (PATCH_NETWORK, networks.patches, PatchOutputs),
            (PROPOSAL_NETWORK, networks.proposals, ProposalOutputs),
        )
    }


def _probe(networks: DetectorNetworks, points: int, groups: int) -> dict[str, Tensor]:
    """Inputs for both networks, from a wavy sheet of so many points."""
    rng = np.random.default_rng(points)
    plan = rng.uniform(0, np.sqrt(points) / 25, (points, 2))
    cloud = Cloud(
        np.column_stack([plan, np.abs(np.sin(3 * plan).sum(axis=1))]), rng.integers(0, 255, (points, 3), np.uint8)
    )
    patches, _ = Patches.from_surface(Surface.from_cloud(cloud))
    inputs = {name: torch.from_numpy(array) for name, array in patches.network_inputs().items()}
    with torch.no_grad():
        outputs: PatchOutputs = networks.patches(**inputs)
    rows = np.arange(len(patches))
    proposals = Proposals.from_members(patches, membership(rows % groups, rows, groups, len(patches)))
    given = proposals.network_inputs(patches, Links.from_affinities(patches, outputs.affinities.sigmoid().numpy()))
    return inputs | outputs._asdict() | {name: torch.from_numpy(array) for name, array in given.items()}


def _shapes(network: nn.Module, probe: Mapping[str, Tensor]) -> dict[str, list[int | str]]:
    names = inspect.signature(network.forward).parameters
    return {name: ["proposals" if name in _PER_PROPOSAL else "patches", *probe[name].shape[1:]] for name in names}
