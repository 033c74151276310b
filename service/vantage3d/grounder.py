"""The one pipeline behind Python, the command and the routes."""

import itertools
import json
import math
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Self, Unpack

import numpy as np

from vantage3d.answerer import Job
from vantage3d.arguments import EditFields, GroundFields, SceneFields, Source, id_of, request_fields
from vantage3d.clouds import Cloud, write_ply
from vantage3d.errors import InvalidInput, NotFound, VantageError
from vantage3d.grounding.answering import Ask, PendingAnswer, TimedReply
from vantage3d.language.words import check_utterance
from vantage3d.loading import LoadedModels
from vantage3d.per_process import PerProcess
from vantage3d.runtime import Runtime
from vantage3d.scene.editing import edit_key, edited
from vantage3d.scene.understanding import scene_key, understand_points
from vantage3d.scheduling import INLINE, Isolate, Scheduler, run_inline
from vantage3d.schemas.answers import Answer, ModelsInfo, SceneInfo
from vantage3d.schemas.requests import BatchRequest, EditRequest, GroundRequest, QuestionRequest, SceneRequest
from vantage3d.settings import Settings
from vantage3d.storage.held import StoredScene
from vantage3d.storage.scenes import SceneStore
from vantage3d.timing import Stopwatch
from vantage3d.workers.bulk import Queued, TimedJob, cancel, queue_in_bulk

_QUEUED_AT_ONCE = 256
_EXPANDED_AT_ONCE = 8


class Grounder:
    """Grounds utterances in scans. Safe to share between threads, whose questions then share batches, and to fork.

    Takes `Settings`, or some of their fields: `Grounder(device="cpu", model_store="my_models")`.
    """

    def __init__(self, settings: Settings | None = None, *, waits: bool = True, **overrides: Any) -> None:
        """Unless it `waits` for the grounding models, a first scan can be read while they open."""
        self.settings = settings = Settings.load(**{**dict(settings or ()), **overrides})
        self._runtime = PerProcess(Runtime(settings, LoadedModels.load(settings, waits=waits)), Runtime.forked)
        self._reloading = threading.Lock()

    @property
    def runtime(self) -> Runtime:
        return self._runtime.get()

    @property
    def loaded(self) -> LoadedModels:
        return self.runtime.answerer.loaded

    @property
    def scenes(self) -> SceneStore:
        return self.runtime.scenes

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the background threads and the workers. Dropping the last reference does the same."""
        self.runtime.close()

    def ground(self, scene: Source = None, utterance: str | None = None, **fields: Unpack[GroundFields]) -> Answer:
        """The object that `utterance` means in `scene`, and the speaker's viewpoint."""
        stopwatch = Stopwatch()
        request = self._parse(request_fields(scene, {**fields, "utterance": utterance}))
        return run_inline(self.answer(request, INLINE, stopwatch)).answer

    def ground_many(self, requests: Iterable[Mapping[str, Any]]) -> Iterator[Answer]:
        """An answer for each request (the fields of `POST /ground`), in order, computed in batches on all cores.

        A request that fails raises in its turn, after the answers before it. The error names its index.
        """
        left = iter(requests)
        ahead: deque[Queued] = deque()
        try:
            for index in itertools.count():
                while len(ahead) <= _QUEUED_AT_ONCE and (some := list(itertools.islice(left, _QUEUED_AT_ONCE))):
                    ahead += queue_in_bulk(self.runtime.batcher, jobs := list(self._jobs_until_one_fails(some)))
                    left = iter(()) if isinstance(jobs[-1], Exception) else left
                if not ahead:
                    return
                result = run_inline(ahead.popleft().result(INLINE))
                if isinstance(result, VantageError):
                    raise type(result)(f"requests[{index}]: {result}", result.code) from None
                if isinstance(result, Exception):
                    result.add_note(f"It was raised by requests[{index}].")
                    raise result
                yield result.answer
        finally:
            cancel(ahead)

    def add_scene(self, scene: Source = None, **fields: Unpack[SceneFields]) -> SceneInfo:
        """Understand a scene once, to ask about it by its `scene_id`."""
        request = SceneRequest.parse(request_fields(scene, fields), max_objects=self.settings.max_objects)
        return run_inline(self.store(request, INLINE)).info

    def edit_scene(self, scene: SceneInfo | str, **fields: Unpack[EditFields]) -> SceneInfo:
        """A new scene, with objects added, updated or removed. The first stays as it is until it is deleted."""
        edits = EditRequest.parse(fields, max_objects=self.settings.max_objects)
        return self.edit(id_of(scene), edits).info

    def scene(self, scene_id: str) -> SceneInfo:
        return self.scenes.get(scene_id).info

    def delete_scene(self, scene_id: SceneInfo | str) -> None:
        run_inline(self.forget(id_of(scene_id), INLINE))

    def scene_table(self, scene_id: str) -> bytes:
        """A scene's objects as a line of `objects/train.jsonl`, to fine-tune on."""
        return json.dumps(self.scenes.get(scene_id).scene.as_table_line()).encode() + b"\n"

    def scene_points(self, scene_id: str, object_id: int | str | None = None) -> bytes:
        """A binary PLY of a scene's kept points, or of one object's, with each one's index in the scene's `objects`."""
        scene = self.scenes.get(scene_id).scene
        points = scene.points_by_row()
        if points is None:
            raise NotFound("This scene was sent without points.", "no_points")
        chosen = [] if object_id is None else [scene.row_of(object_id)]
        rows = points.rows_with(chosen)
        wanted = rows == chosen[0] if chosen else np.ones(len(rows), dtype=bool)
        cloud = points.cloud.take(wanted)
        return write_ply(Cloud(scene.frame.points_to_caller(cloud.points), cloud.colors), rows[wanted])

    def models(self) -> ModelsInfo:
        return self.loaded.info

    def reload(self) -> ModelsInfo:
        """Switch to the newest versions in the model store. If they do not work, raise and keep the old ones."""
        with self._reloading:
            self.runtime.switch_to(LoadedModels(self.loaded.store, self.loaded.device, self.settings.threads))
            return self.loaded.info

    # The pipeline. The methods above give it `INLINE`; the server gives it its limits, threads and sandbox.

    async def answer(self, request: GroundRequest, scheduler: Scheduler, stopwatch: Stopwatch) -> TimedReply:
        job = await self._job(request, scheduler, stopwatch)
        (future,) = self.runtime.batcher.submit([job])
        return (await scheduler.wait(future)).timed(stopwatch)

    async def answer_each(
        self, request: BatchRequest, scheduler: Scheduler, stopwatch: Stopwatch
    ) -> list[TimedReply | Exception]:
        """What the utterances share fails them all, and is raised."""
        window = _QUEUED_AT_ONCE if self.runtime.llm is None else _EXPANDED_AT_ONCE
        indices = range(len(request.utterances))
        shared = await self._unworded(request, scheduler, stopwatch, turns=max(1, math.ceil(len(indices) / window)))
        scene = await scheduler.compute(partial(shared.answerer.scene_of, shared.source, shared.ask.scene_key))
        shared.ask.within(scene)
        shared = shared._replace(source=scene)
        results: list[TimedReply | Exception] = []
        for start in indices[::window]:
            jobs = await self._worded(shared, request, indices[start : start + window], scheduler, stopwatch)
            queued = queue_in_bulk(self.runtime.batcher, jobs)
            try:
                results += [await each.result(scheduler) for each in queued]
            finally:
                cancel(queued)
        return results

    async def store(self, request: SceneRequest, scheduler: Scheduler, *, is_left_over: bool = False) -> StoredScene:
        """Understand a request's scene, unless the same is stored already, and store it under a new id."""
        return await scheduler.upload(partial(self._store, request, is_left_over))

    def edit(self, scene_id: str, edits: EditRequest) -> StoredScene:
        scene, labeller = self.scenes.get(scene_id).scene, self.loaded.model().labeller
        key = edit_key(scene, edits)
        return self.scenes.add(key, partial(edited, scene, edits, key, labeller, self.settings.max_objects))

    async def forget(self, scene_id: str, scheduler: Scheduler) -> None:
        """When this returns, no replica that reaches Redis answers for the scene."""
        await scheduler.compute(partial(self.scenes.delete, scene_id))
        await scheduler.pause(self.scenes.settling_s)

    def pending(self, fields: Mapping[str, Any]) -> PendingAnswer:
        """The fields of `POST /ground`, as a question that is ready for its model."""
        job, _ = self._timed_job(fields)
        return job.answerer.pending(job.ask, lambda: job.source)

    def _timed_job(self, fields: Mapping[str, Any]) -> TimedJob:
        stopwatch = Stopwatch()
        return run_inline(self._job(self._parse(request_fields(None, fields)), INLINE, stopwatch)), stopwatch

    def _jobs_until_one_fails(self, requests: Iterable[Mapping[str, Any]]) -> Iterator[TimedJob | Exception]:
        for fields in requests:
            try:
                yield self._timed_job(fields)
            except Exception as error:
                yield error
                return

    async def _job(self, request: GroundRequest, scheduler: Scheduler, stopwatch: Stopwatch) -> Job:
        check_utterance(request.utterance)
        job = await self._unworded(request, scheduler, stopwatch)
        if (llm := self.runtime.llm) is None:
            return job.saying(request.utterance)
        expansion = await scheduler.wait(llm.submit(request.utterance))
        stopwatch.lap("llm")
        return job.saying(request.utterance, expansion)

    async def _unworded(
        self, request: QuestionRequest, scheduler: Scheduler, stopwatch: Stopwatch, turns: int = 1
    ) -> Job:
        answerer = self.runtime.answerer
        model = answerer.loaded.model(request.model)
        stored = await self.store(request, scheduler, is_left_over=True) if request.has_points else None
        await scheduler.admit(turns)
        if request.scene_id is not None:
            look_up = partial(self.scenes.get, request.scene_id)
            stored = look_up() if self.scenes.is_at_hand(request.scene_id) else await scheduler.compute(look_up)
        source = request if stored is None else stored.scene
        scene_id = (stored.scene_id or None) if stored else None
        pose = None if request.viewpoint is None else (request.viewpoint.position, request.viewpoint.direction)
        ask = Ask(
            model.entry.name, answerer.key_of(source), scene_id, request.top_k, pose, tuple(request.exclude or ())
        )
        stopwatch.lap("scene")
        return Job(answerer, ask, source)

    async def _worded(
        self, shared: Job, request: BatchRequest, indices: range, scheduler: Scheduler, stopwatch: Stopwatch
    ) -> list[TimedJob | Exception]:
        jobs: dict[int, TimedJob | Exception] = {}
        readable = {}
        for index in indices:
            try:
                check_utterance(utterance := request.utterance(index))
            except InvalidInput as error:
                jobs[index] = error
            else:
                readable[index] = utterance
        llm = self.runtime.llm
        expanding = {index: llm.submit(utterance) for index, utterance in readable.items()} if llm else {}
        try:
            for index, utterance in readable.items():
                expansion = await scheduler.wait(expanding[index]) if llm else None
                jobs[index] = shared.saying(utterance, expansion), stopwatch.branch("llm" if llm else "queue")
        finally:
            for future in expanding.values():
                future.cancel()
        return [jobs[index] for index in indices]

    def _store(self, request: SceneRequest, is_left_over: bool, isolate: Isolate) -> StoredScene:
        if not request.has_points:
            answerer = self.runtime.answerer
            key = answerer.key_of(request)
            return self.scenes.add(key, partial(answerer.scene_of, request, key))
        detector = self.loaded.detector
        key = scene_key(request, detector.entry.checksum)
        work = partial(understand_points, request, key, detector, self.settings.max_points)
        return self.scenes.add(key, lambda: isolate(work), is_left_over=is_left_over)

    def _parse(self, fields: Mapping[str, Any]) -> GroundRequest:
        return GroundRequest.parse(fields, max_objects=self.settings.max_objects)
