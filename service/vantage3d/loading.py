"""Load a model store whole: on a device that works, and tried before anyone relies on it."""

import contextlib
import logging
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.errors import InvalidInput, ModelStoreError, NoCuda
from vantage3d.grounding.catalogue import open_models
from vantage3d.grounding.model import GroundingModel
from vantage3d.grounding.question import Question
from vantage3d.inference.devices import load_cuda_libraries
from vantage3d.inference.manifest import Manifest
from vantage3d.inference.sessions import Device
from vantage3d.inference.snapshot import EntrySnapshot
from vantage3d.inference.store import Entry, ModelStore
from vantage3d.language.expansion import expand
from vantage3d.machine import usable_cores
from vantage3d.scene.detector import Detector
from vantage3d.scene.scene import KeptPoints
from vantage3d.scene.table import ObjectTable
from vantage3d.schemas.answers import ModelInfo, ModelsInfo
from vantage3d.settings import Settings, variable

log = logging.getLogger(__name__)


class LoadedModels:
    """The models of one store at one time. A reload makes a new one, and requests under way keep the old."""

    def __init__(
        self, store: ModelStore, device: Device, threads: int, *, with_detector: bool = True, waits: bool = True
    ) -> None:
        """Unless it `waits`, the grounding models open while the detector is used, and fail at their first use."""
        self.store = store
        self.device = device
        with _as_store_error():
            self.as_loaded = store = store.as_it_is()
            opener = ThreadPoolExecutor(1, "opening")
            self._grounding = opener.submit(_tried_models, store, device, threads)
            try:
                entries = map(EntrySnapshot.of, store.entries("detector") if with_detector else ())
                self._detector = next((Detector(each, threads=threads, cores=usable_cores()) for each in entries), None)
            finally:
                opener.shutdown(wait=waits)
        if waits:
            self._grounding.result()

    @classmethod
    def load(cls, settings: Settings, *, waits: bool = True) -> Self:
        """The models that the settings name. `auto` takes the CPU only where there is no CUDA to be had."""
        store = ModelStore(settings.model_store) if settings.model_store else ModelStore.shipped()
        if settings.device == "cpu":
            return cls(store, "cpu", settings.threads, waits=waits)
        try:
            # ONNX Runtime prints its complaints on stdout, which belongs to the answer.
            with contextlib.redirect_stdout(sys.stderr):
                if any(entry.manifest.runtime == "onnx" for entry in store.entries("grounder", "labeller")):
                    load_cuda_libraries()
                models = cls(store, "cuda", settings.threads)
        except NoCuda as error:
            if settings.device == "cuda":
                raise ModelStoreError(f"{variable('device')} is cuda, but CUDA does not work: {error}") from error
            models = cls(store, "cpu", settings.threads, waits=waits)
            log.info("Device auto chose the CPU: %s", error)
        else:
            log.info("Device auto chose CUDA.")
        return models

    @property
    def grounding(self) -> dict[str, GroundingModel]:
        return self._grounding.result()

    def model(self, name: str | None = None) -> GroundingModel:
        """A grounding model by its name, or the default."""
        if name is None:
            return next(iter(self.grounding.values()))
        if name not in self.grounding:
            raise InvalidInput(
                f"`model`: there is no '{name}'; the store has {', '.join(self.grounding)}.", "unknown_model"
            )
        return self.grounding[name]

    @property
    def detector(self) -> Detector:
        """On the CPU, so that it can be sent to a child process."""
        if self._detector is None:
            self._grounding.result()  # a store that is no store at all says so first
            raise ModelStoreError("The model store has no detector, so it cannot read points: send `objects` alone.")
        return self._detector

    @property
    def manifests(self) -> list[tuple[int, Manifest]]:
        """They pin all that an answer depends on."""
        return [(model.entry.version, model.entry.manifest) for model in self.grounding.values()]

    @property
    def info(self) -> ModelsInfo:
        models = [_info(model.entry, self.device) for model in self.grounding.values()]
        if self._detector is not None:
            models.append(_info(self._detector.entry, "cpu"))
        return ModelsInfo(default=models[0].name, device=self.device, models=models)


def _info(entry: Entry, device: Device) -> ModelInfo:
    published = entry.manifest.model_dump(include={"licence", "runtime", "accuracy"})
    return ModelInfo(name=entry.name, version=str(entry.version), device=device, **published)


def _tried_models(store: ModelStore, device: Device, threads: int) -> dict[str, GroundingModel]:
    with _as_store_error():
        models = open_models(store, device=device, threads=threads)
        for model in models.values():
            _warm_up(model)
    return models


def _warm_up(model: GroundingModel) -> None:
    labels = ((("table", 1.0),), (("chair", 1.0),), (("lamp", 1.0),))
    table = ObjectTable(np.eye(3) + 0.5, np.ones((3, 3)), np.zeros(3), np.full((3, 3), np.nan), labels)
    room = model.prepare(table, points=KeptPoints(Cloud(table.centers, None), np.arange(3)))
    (prediction,) = model.predict([Question(room, expand("the chair"))])
    if not np.isfinite(prediction.confidences).all():
        raise ModelStoreError(f"The model '{model.entry.name}' answers with numbers that are not finite.")


@contextlib.contextmanager
def _as_store_error() -> Iterator[None]:
    """ONNX Runtime's and the tokenizer's errors share no base but `Exception`."""
    try:
        yield
    except ModelStoreError:
        raise
    except Exception as error:
        raise ModelStoreError(f"The models cannot be run: {' '.join(str(error).split())}") from error
