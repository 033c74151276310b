"""From questions as plain data to answers as JSON. The same code runs in a worker, and in the process that asks."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import NamedTuple

from vantage3d.grounding.answering import Ask, PendingAnswer, Reply
from vantage3d.grounding.model import GroundingModel
from vantage3d.grounding.room import Room
from vantage3d.inference.batching import LIMITS, run_isolated
from vantage3d.language.expansion import Expansion
from vantage3d.loading import LoadedModels
from vantage3d.scene.scene import Scene
from vantage3d.scene.understanding import scene_key, understand_objects
from vantage3d.schemas.requests import SceneRequest
from vantage3d.settings import Settings, in_bytes
from vantage3d.storage.memory import MemoryCache

SceneSource = Scene | SceneRequest
"""A scene, or a request whose objects are still to be understood."""

_USUAL_OBJECTS = 40
_USUAL_CHARACTERS = 200


class _Prepared(NamedTuple):
    scene: Scene
    """Without its points."""
    room: Room

    @property
    def nbytes(self) -> int:
        return self.scene.nbytes + self.room.nbytes


class Answerer:
    """One load of the models, with the rooms that were prepared for them. Safe to share between threads."""

    def __init__(self, loaded: LoadedModels, settings: Settings) -> None:
        self.loaded = loaded
        self.settings = settings
        self.rooms = MemoryCache[_Prepared](in_bytes(settings.room_cache_mb), lambda prepared: prepared.nbytes)
        self._limits = LIMITS[loaded.device]
        if settings.max_batch_tokens is not None:
            self._limits = replace(self._limits, tokens=settings.max_batch_tokens)

    def key_of(self, source: SceneSource) -> str:
        return source.key if isinstance(source, Scene) else scene_key(source, self.loaded.model().room_key)

    def scene_of(self, source: SceneSource, key: str) -> Scene:
        return source if isinstance(source, Scene) else understand_objects(source, key, self.loaded.model().labeller)

    def answer(self, asks: Sequence[Ask], source_of: Callable[[int], SceneSource]) -> list[Reply | Exception]:
        """All are for one model. `source_of` is called, with an index, only where a scene's room is not at hand."""
        results: dict[int, Reply | Exception] = {}
        prepared = {}
        for index, ask in enumerate(asks):
            try:
                prepared[index] = self.pending(ask, partial(source_of, index))
            except Exception as error:
                results[index] = error
        if prepared:
            results.update(zip(prepared, run_isolated(self._replies, list(prepared.values())), strict=True))
        return [results[index] for index in range(len(asks))]

    def pending(self, ask: Ask, source: Callable[[], SceneSource]) -> PendingAnswer:
        started = perf_counter()
        model = self.loaded.model(ask.model)
        prepared = self.rooms.get(model.room_key + ask.scene_key)
        if prepared is None:
            prepared = _prepare(model, self.scene_of(source(), ask.scene_key))
            self.rooms.put(model.room_key + ask.scene_key, prepared)
        return PendingAnswer.of(ask, model, *prepared, scene_s=perf_counter() - started)

    def _replies(self, batch: Sequence[PendingAnswer]) -> list[Reply]:
        predictions = batch[0].model.predict([pending.question for pending in batch], self._limits)
        return list(map(PendingAnswer.reply, batch, predictions))


def _prepare(model: GroundingModel, scene: Scene) -> _Prepared:
    room = model.prepare(scene.table, scene.structure, scene.points_by_row() if model.reads_points else None)
    return _Prepared(replace(scene, points=None), room)


class Job(NamedTuple):
    """A question in the queue. It keeps the models that were in use when it came."""

    answerer: Answerer
    ask: Ask
    source: SceneSource

    @property
    def group(self) -> Hashable:
        return self.answerer, self.ask.model

    @property
    def key(self) -> Hashable:
        return self.answerer, self.ask

    @property
    def weight(self) -> float:
        objects = 0 if isinstance(self.source, Scene) else len(self.source.objects or ())
        return max(1, len(self.ask.utterance) / _USUAL_CHARACTERS) + objects / _USUAL_OBJECTS

    def saying(self, utterance: str, expansion: Expansion | None = None) -> "Job":
        return Job(self.answerer, self.ask._replace(utterance=utterance, expansion=expansion), self.source)

    def source_to_send(self) -> SceneSource:
        if isinstance(self.source, Scene) and not self.answerer.loaded.model(self.ask.model).reads_points:
            return replace(self.source, points=None)
        return self.source
