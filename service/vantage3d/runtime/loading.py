"""Load a model store whole: on a device that works, and tried before anyone relies on it."""

import contextlib
import logging
import sys
from collections.abc import Iterator

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.errors import ModelStoreError
from vantage3d.runtime.cuda import load_cuda_libraries
from vantage3d.runtime.models import NETWORKS, GroundingModels
from vantage3d.runtime.sessions import Device
from vantage3d.runtime.snapshot import StoreSnapshot
from vantage3d.runtime.store import ModelStore
from vantage3d.scene import detector
from vantage3d.scene.scene import KeptPoints
from vantage3d.scene.table import ObjectTable
from vantage3d.schemas.answers import ModelInfo, ModelsInfo
from vantage3d.settings import Settings, variable

log = logging.getLogger(__name__)

_PUBLISHED = {"licence", "runtime", "accuracy"}


class LoadedModels:
    """The models of one store at one time. A reload makes a new one, and requests under way keep the old."""

    def __init__(self, store: ModelStore, device: Device, threads: int) -> None:
        self.store, self.device = store, device
        self.detector_store = StoreSnapshot(store.root)
        with _as_store_error():
            self.grounding = GroundingModels(store, device=device, threads=threads)
            self._warm_up()
            self._detector = detector.Detector(self.detector_store).version if detector.NAME in store else None

    @classmethod
    def load(cls, settings: Settings) -> "LoadedModels":
        """The models that the settings name. `auto` takes CUDA where the models really run on it."""
        store = ModelStore(settings.model_store) if settings.model_store else ModelStore.shipped()
        if settings.device == "cpu":
            return cls(store, "cpu", settings.threads)
        try:
            # ONNX Runtime prints its complaints on stdout, which belongs to the answer.
            with contextlib.redirect_stdout(sys.stderr):
                if not _is_all_torchscript(store):
                    load_cuda_libraries()
                models = cls(store, "cuda", settings.threads)
        except ModelStoreError as error:
            if settings.device == "cuda":
                raise ModelStoreError(f"{variable('device')} is cuda, but CUDA does not work: {error}") from error
            models = cls(store, "cpu", settings.threads)
            log.info("Device auto chose the CPU: %s", error)
        else:
            log.info("Device auto chose CUDA.")
        return models

    @property
    def detector_version(self) -> str:
        if self._detector is None:
            raise ModelStoreError("The model store has no detector, so it cannot read points: send `objects` alone.")
        return self._detector

    @property
    def info(self) -> ModelsInfo:
        manifests = {entry.name: entry.manifest for entry in self.grounding.entries}
        rows = [(name, self.grounding.version(name), self.device, manifests[name]) for name in self.grounding.names]
        if self._detector is not None:
            entry = self.detector_store.entry(detector.NAME)
            rows.append((entry.name, str(entry.version), "cpu", entry.manifest))
        models = [
            ModelInfo(name=name, version=version, device=device, **manifest.model_dump(include=_PUBLISHED))
            for name, version, device, manifest in rows
        ]
        return ModelsInfo(default=self.grounding.names[0], device=self.device, models=models)

    def _warm_up(self) -> None:
        labels = ((("table", 1.0),), (("chair", 1.0),), (("lamp", 1.0),))
        table = ObjectTable(np.eye(3) + 0.5, np.ones((3, 3)), np.zeros(3), np.full((3, 3), np.nan), labels)
        room = self.grounding.prepare(table, points=KeptPoints(Cloud(table.centers, None), np.arange(3)))
        for name in self.grounding.names:
            (prediction,) = self.grounding.answer([self.grounding.question(room, ("the chair",) * 4, model=name)])
            if not np.isfinite(prediction.confidences).all():
                raise ModelStoreError(f"The model '{name}' answers with numbers that are not finite.")


@contextlib.contextmanager
def _as_store_error() -> Iterator[None]:
    """ONNX Runtime's and the tokenizer's errors share no base but `Exception`."""
    try:
        yield
    except ModelStoreError:
        raise
    except Exception as error:
        raise ModelStoreError(f"The models cannot be run: {' '.join(str(error).split())}") from error


def _is_all_torchscript(store: ModelStore) -> bool:
    return all(store.entry(name).manifest.runtime == "torchscript" for name in (*NETWORKS, "labeller") if name in store)
