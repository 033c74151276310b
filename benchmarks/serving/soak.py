"""Mixed requests through the client, on two cores with Redis, while the models are reloaded."""

import asyncio
import contextlib
import itertools
import random
import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import psutil
import uvloop

from tests.support import processes
from vantage3d.inference.store import ModelStore
from vantage3d_client import AsyncClient, VantageError

_CALLERS = 8
_RELOADS = 10
_SAMPLE_EVERY = 50
_MODELS = ("ensemble", "viewrefer", "vppnet")
_MIX = {
    "objects": 50,
    "get": 600,
    "store and delete": 50,
    "points": 10,
    "models": 249,
    "edit": 30,
    "batch": 10,
    "scan": 1,
}
"""In a thousand calls, of those that are not questions on stored scenes."""


def soak(bench):
    with tempfile.TemporaryDirectory() as folder, processes.redis_server() as redis:
        store = ModelStore(shutil.copytree(ModelStore.shipped().root, Path(folder, "store")))
        settings = {"model_store": store.root, "redis_url": redis.url, "reload_interval_s": 1, "device": "cpu"}
        with processes.vantage3d(core=f"{bench.server_core},{bench.other_core}", **settings) as server:
            run = _Soak(bench, server, store)
            uvloop.run(run.run())
    versions = max(map(len, run.versions.values()))
    fifths = np.array_split(np.array(run.memory) / 2**20, 5)
    yield (
        f"{bench.soak_requests:,} mixed calls, {_RELOADS} reloads",
        f"{sum(run.failures.values())} failed {dict(run.failures) or ''}; {versions} versions answered;"
        f" median (peak) MB in each fifth {', '.join(f'{np.median(one):.0f} ({one.max():.0f})' for one in fifths)}",
    )


class _Soak:
    def __init__(self, bench, server, store):
        self.failures, self.versions, self.memory = Counter(), defaultdict(set), []
        self._workload, self._total = bench.workload, bench.soak_requests
        self._server, self._store = server, store
        self._random, self._question_share = random.Random(0), bench.soak_questions

    async def run(self):
        numbered = enumerate(itertools.islice(itertools.cycle(self._workload.questions), self._total), start=1)
        async with AsyncClient(self._server.url) as self._client:
            self._scenes = {room: await self._client.upload(one) for room, one in self._workload.rooms.items()}
            self._scans = [await self._client.upload(path) for path in list(self._workload.scans.values())[:2]]
            async with asyncio.TaskGroup() as tasks:
                for _ in range(_CALLERS):
                    tasks.create_task(self._keep_calling(numbered))

    async def _keep_calling(self, numbered):
        for number, (room, text) in numbered:
            if number % (self._total // _RELOADS) == self._total // _RELOADS // 2:
                entry = self._store.entry(_MODELS[0])
                shutil.copytree(entry.folder, entry.folder.with_name(str(entry.version + 1)))
            try:
                await self._call(self._kind(), room, text)
            except VantageError as error:
                self.failures[getattr(error, "code", type(error).__name__)] += 1
            if number % _SAMPLE_EVERY == 0:
                with contextlib.suppress(psutil.NoSuchProcess):
                    self.memory.append(sum(process.memory_info().rss for process in self._server.family()))

    def _kind(self):
        is_question = self._random.random() < self._question_share
        return "stored" if is_question else self._random.choices(list(_MIX), _MIX.values())[0]

    async def _call(self, kind, room, text):
        client, objects = self._client, self._workload.rooms[room]
        match kind:
            case "stored":
                answer = await self._scenes[room].ground(text, model=self._random.choice(_MODELS))
                self.versions[answer.model.name].add(answer.model.version)
            case "objects":
                await client.ground(objects, text)
            case "get":
                await client.scene(self._scenes[room].scene_id)
            case "store and delete":
                await (await client.upload(objects)).delete()
            case "edit":
                edited = await self._scenes[room].edit(update=[{"id": objects[0]["id"], "label": text[:20] + "box"}])
                await edited.ground(text)
                await edited.delete()
            case "batch":
                for answer in await self._scenes[room].ground_batch([text, f"Find {text}", "the door"]):
                    if isinstance(answer, VantageError):
                        raise answer
            case "points":
                await self._random.choice(self._scans).points()
            case "models":
                await client.models()
            case "scan":
                answer = await client.ground(self._random.choice(list(self._workload.scans.values())), text)
                await (await client.scene(answer.scene_id)).delete()
