"""The one pipeline behind Python, the command and the routes."""

import itertools
import math
import os
import re
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from vantage3d.answering import Inquiry, predict
from vantage3d.clouds import Cloud, write_ply
from vantage3d.errors import InvalidInput, NotFound
from vantage3d.geometry.frames import AxisName, Handedness, UnitName
from vantage3d.language.expansion import expand
from vantage3d.language.words import check_utterance
from vantage3d.runtime.batching import Batcher, BatchLimits, run_isolated
from vantage3d.runtime.loading import LoadedModels
from vantage3d.runtime.models import Room
from vantage3d.runtime.question import MAX_OBJECTS
from vantage3d.scene.scene import Scene
from vantage3d.scene.understanding import scene_key, understand_objects, understand_points
from vantage3d.schemas.answers import Answer, ExpandedBy, ModelsInfo, SceneInfo
from vantage3d.schemas.requests import GroundRequest, SceneRequest
from vantage3d.settings import Settings, in_bytes
from vantage3d.storage.encoding import StoredScene
from vantage3d.storage.memory import MemoryCache
from vantage3d.storage.opening import open_storage
from vantage3d.storage.scenes import SCENE_ID
from vantage3d.timing import Stopwatch

if TYPE_CHECKING:
    from vantage3d.language.llm import Expansion, LlmExpander

Source = str | os.PathLike[str] | ArrayLike | Sequence[Mapping[str, Any]] | SceneInfo | None
"""A scan's path, an `(N, 3)` or `(N, 6)` array, a list of objects, a stored scene or its id."""
Runner = Callable[[Callable[[], Scene]], Scene]
"""Where the reading of a scan takes place. The work that it is given can be pickled."""

_PLANNED_AT_ONCE = 256
_LIMITS = {"cpu": BatchLimits(tokens=256, padding=24), "cuda": BatchLimits(tokens=4096, padding=math.inf)}
"""A larger batch outgrows a CPU's cache and is slower. 24 tokens take it as long as the fixed cost of one more run."""


class SceneFields(TypedDict, total=False):
    """The fields of `POST /scenes`."""

    point_cloud: str | os.PathLike[str] | None
    points: ArrayLike | None
    objects: Sequence[Mapping[str, Any]] | None
    up: AxisName | ArrayLike | None
    units: UnitName | float | None
    handedness: Handedness | None


class GroundFields(SceneFields, total=False):
    """The fields of `POST /ground`, but for the utterance."""

    scene_id: str | None
    viewpoint: Mapping[str, ArrayLike] | None
    model: str | None
    top_k: int | None


class Grounder:
    """Grounds utterances in scans. Safe to share between threads, whose questions then share batches.

    Takes `Settings`, or some of their fields: `Grounder(device="cpu", model_store="my_models")`.
    """

    def __init__(self, settings: Settings | None = None, **overrides: Any) -> None:
        self.settings = settings = Settings.load(**{**dict(settings or ()), **overrides})
        self.loaded = LoadedModels.load(settings)
        self.scenes, self.expansions = open_storage(settings)
        self.llm: LlmExpander | None = None
        if settings.llm_url is not None:
            from vantage3d.language import llm  # only now, because importing its HTTP client takes a while

            self.llm = llm.LlmExpander(settings, self.expansions)
        self.rooms = MemoryCache[Room](in_bytes(settings.room_cache_mb), lambda room: room.nbytes)
        self._limits = _LIMITS[self.loaded.device]
        if settings.max_batch_tokens is not None:
            self._limits = replace(self._limits, tokens=settings.max_batch_tokens)
        self.batcher = Batcher(predict, self._limits, max_queue=settings.max_queue)
        self._reloading = threading.Lock()
        self._closers = [weakref.finalize(self, part.close) for part in (self.batcher, self.scenes, self.llm) if part]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the background threads. Dropping the last reference does the same."""
        for close in self._closers:
            close()

    def ground(self, scene: Source = None, utterance: str | None = None, **fields: Unpack[GroundFields]) -> Answer:
        """The object that `utterance` means in `scene`, and the speaker's viewpoint."""
        inquiry = self._inquiry(_fields(scene, {**fields, "utterance": utterance}))
        outcome = self.batcher.submit(inquiry).result()
        return inquiry.answer(outcome.result, outcome.started)

    def ground_many(self, requests: Iterable[Mapping[str, Any]]) -> Iterator[Answer]:
        """An answer for each request (the fields of `POST /ground`), in order, computed in batches of like size."""
        left = iter(requests)
        while inquiries := [self._inquiry(_fields(None, one)) for one in itertools.islice(left, _PLANNED_AT_ONCE)]:
            answers: dict[int, Answer] = {}
            for batch in self._limits.plan(inquiries):
                started = perf_counter()
                for index, result in zip(batch, run_isolated(predict, [inquiries[i] for i in batch]), strict=True):
                    if isinstance(result, Exception):
                        raise result
                    answers[index] = inquiries[index].answer(result, started)
            yield from (answers[index] for index in range(len(inquiries)))

    def add_scene(self, scene: Source = None, **fields: Unpack[SceneFields]) -> SceneInfo:
        """Understand a scene once, to ask about it by its `scene_id`."""
        return self.store(SceneRequest.parse(_fields(scene, fields), max_objects=self.settings.max_objects)).info

    def scene(self, scene_id: str) -> SceneInfo:
        return self.scenes.get(scene_id).info

    def delete_scene(self, scene_id: str) -> None:
        self.scenes.delete(scene_id)

    def scene_points(self, scene_id: str, object_id: int | str | None = None) -> bytes:
        """A binary PLY of a scene's kept points, or of one object's, with each one's index in the scene's `objects`."""
        scene = self.scenes.get(scene_id).scene
        if scene.points is None:
            raise NotFound("This scene was sent without points.", "no_points")
        cloud, rows = scene.points.cloud, scene.points.rows
        wanted = np.ones(len(rows), dtype=bool) if object_id is None else rows == scene.row_of(object_id)
        colors = None if cloud.colors is None else cloud.colors[wanted]
        return write_ply(Cloud(scene.frame.points_to_caller(cloud.points[wanted]), colors), rows[wanted])

    def models(self) -> ModelsInfo:
        return self.loaded.info

    def reload(self) -> ModelsInfo:
        """Switch to the newest versions in the model store. If they do not work, raise and keep the old ones."""
        with self._reloading:
            self.loaded = LoadedModels(self.loaded.store, self.loaded.device, self.settings.threads)
            self.rooms.clear()
            return self.loaded.info

    # The stages of `ground`, which the service calls one by one so that it never blocks.

    def store(self, request: SceneRequest, run: Runner = lambda work: work()) -> StoredScene:
        """Understand a request's scene, unless the same is stored already, and store it under a new id."""
        if not request.has_points:
            scene = self._objects_alone(request)
            return self.scenes.add(scene.key, lambda: scene)
        loaded, settings = self.loaded, self.settings
        key = scene_key(request, loaded.detector_version)
        work = partial(understand_points, request, key, loaded.detector_store, settings.max_points, settings.threads)
        return self.scenes.add(key, partial(run, work))

    def scene_of(self, request: GroundRequest, run: Runner = lambda work: work()) -> tuple[Scene, str | None]:
        """The scene that a question is about, and its id if it is stored."""
        if request.scene_id is None and not request.has_points:
            return self._objects_alone(request), None
        stored = self.store(request, run) if request.scene_id is None else self.scenes.get(request.scene_id)
        return stored.scene, stored.scene_id

    def is_quick(self, scene: Scene) -> bool:
        """Whether `inquire` has neither a room to prepare, nor a choice to make among too many objects."""
        room = self.rooms.peek(self.loaded.grounding.checksum + scene.key)
        return room is not None and len(room.rows) <= MAX_OBJECTS

    def inquire(
        self,
        request: GroundRequest,
        scene: Scene,
        scene_id: str | None,
        stopwatch: Stopwatch,
        expansion: "Expansion | None" = None,
    ) -> Inquiry:
        """The request as a question for the batcher. With no LLM's expansion, it takes the dictionary's."""
        models = self.loaded.grounding
        room = self.rooms.get(models.checksum + scene.key)
        if room is None:
            room = models.prepare(scene.table, scene.structure, scene.points)
            self.rooms.put(models.checksum + scene.key, room)
        stopwatch.lap("scene")
        given = request.viewpoint
        pose = None if given is None else scene.frame.pose_to_room(given.position, given.direction)
        texts = expand(request.utterance) if expansion is None else expansion.texts
        question = models.question(room, texts, model=request.model or models.names[0], pose=pose)
        stopwatch.lap("language")
        expanded_by: ExpandedBy = "dictionary" if expansion is None else expansion.source
        return Inquiry(request, scene, scene_id, texts, expanded_by, models, question, stopwatch)

    def _inquiry(self, fields: Mapping[str, Any]) -> Inquiry:
        stopwatch = Stopwatch()
        request = GroundRequest.parse(fields, max_objects=self.settings.max_objects)
        check_utterance(request.utterance)
        scene, scene_id = self.scene_of(request)
        expansion = None
        if self.llm is not None:
            stopwatch.lap("scene")
            expansion = self.llm.submit(request.utterance).result()
            stopwatch.lap("llm")
        return self.inquire(request, scene, scene_id, stopwatch, expansion)

    def _objects_alone(self, request: SceneRequest) -> Scene:
        models = self.loaded.grounding
        return understand_objects(request, scene_key(request, models.checksum), models.name_objects)


def _fields(scene: Source, given: Mapping[str, Any]) -> dict[str, Any]:
    """A Python call's arguments as the fields of a request."""
    fields = {name: value for name, value in given.items() if value is not None}
    if scene is not None:
        name = _field_for(scene)
        if name in fields:
            raise InvalidInput(f"`{name}` was given twice: as the first argument and by name.")
        fields[name] = scene.scene_id if isinstance(scene, SceneInfo) else scene
    if isinstance(fields.get("point_cloud"), str | os.PathLike):
        fields["point_cloud"] = Path(fields["point_cloud"])
    return fields


def _field_for(scene: Source) -> str:
    if isinstance(scene, SceneInfo) or (isinstance(scene, str) and re.fullmatch(SCENE_ID, scene)):
        return "scene_id"
    if isinstance(scene, str | os.PathLike):
        return "point_cloud"
    return "objects" if isinstance(scene, list | tuple) and (not scene or isinstance(scene[0], Mapping)) else "points"
