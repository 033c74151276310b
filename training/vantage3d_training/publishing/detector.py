"""The detector's checkpoint as an entry of a store."""

from dataclasses import asdict
from pathlib import Path

from vantage3d.inference.store import Entry, ModelStore
from vantage3d.scene.detector import FEATURES_VERSION, Detector, DetectorCalibration
from vantage3d_training.data.folders import is_for_tuning, training_scans
from vantage3d_training.data.scans import Scan
from vantage3d_training.engine.checkpoints import Checkpoint
from vantage3d_training.models.detector import export
from vantage3d_training.models.detector.calibration import calibrate
from vantage3d_training.models.detector.training import CHECKPOINT
from vantage3d_training.publishing.entries import add_checkpoint, with_calibration

_MOST_TUNING_SCANS = 40


def export_detector(runs: Path, store: ModelStore) -> Entry:
    """Add the detector that `runs` holds, as ONNX, calibrated on the set-aside scans of the data that it learned."""
    checkpoint = Checkpoint.read(runs / CHECKPOINT)
    networks = export.exportables(export.from_checkpoint(checkpoint))
    raw = add_checkpoint(store, "detector", "detector", checkpoint, networks, "onnx", features_version=FEATURES_VERSION)
    entry = with_calibration(store, raw, asdict(DetectorCalibration()))
    data = checkpoint.info.calibration_data
    scans = [scan for scan in training_scans(Path(data)) if is_for_tuning(scan[0].stem)] if data else []
    if not scans:
        return entry
    calibration = calibrate(Detector(entry), [Scan.read(*scan) for scan in scans[:_MOST_TUNING_SCANS]])
    return with_calibration(store, entry, asdict(calibration))
