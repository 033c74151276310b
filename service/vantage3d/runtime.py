"""The parts of a `Grounder` that have threads, processes or connections, and so belong to one process."""

import os
import weakref
from typing import TYPE_CHECKING, Self

from vantage3d.answerer import Answerer, Job
from vantage3d.grounding.answering import Reply
from vantage3d.inference.sessions import Device
from vantage3d.loading import LoadedModels
from vantage3d.machine import usable_bytes, usable_cores
from vantage3d.settings import Settings, in_bytes
from vantage3d.storage.opening import open_storage
from vantage3d.workers.batcher import Batcher
from vantage3d.workers.lane import Lane

if TYPE_CHECKING:
    from vantage3d.language.llm import LlmExpander

_TAKEN_AT_ONCE = {"cpu": 32, "cuda": 256}
"""More would let the networks pad less, and keep a question that has just come waiting for longer."""
_WORKER_MB = 250
"""Besides its rooms."""
_SHARE_OF_MEMORY = 0.5


def worker_count(settings: Settings, device: Device) -> int:
    """On CUDA one, since each would hold the models and a context of its own in the GPU's memory."""
    if settings.workers is not None or device == "cuda":
        return settings.workers or 1
    affordable = _SHARE_OF_MEMORY * usable_bytes() / in_bytes(_WORKER_MB + settings.room_cache_mb)
    return max(1, int(min(usable_cores() / settings.threads, affordable)))


class Runtime:
    def __init__(self, settings: Settings, loaded: LoadedModels) -> None:
        self.settings = settings
        self.answerer = Answerer(loaded, settings)
        self.scenes, self.expansions = open_storage(settings)
        self.llm: LlmExpander | None = None
        if settings.llm_url is not None:
            from vantage3d.language import llm  # only now, because importing its HTTP client takes a while

            self.llm = llm.LlmExpander(settings, self.expansions)
        count = worker_count(settings, loaded.device)
        self.lanes = [Lane(self.answerer, may_have_worker=count > 1) for _ in range(count)]
        self.batcher = Batcher[Job, Reply](
            self.lanes, most_weight=_TAKEN_AT_ONCE[loaded.device], max_queue=settings.max_queue
        )
        parts = [part.close for part in (self.batcher, *self.lanes, self.scenes, self.llm) if part]
        owner = os.getpid()
        self.close = weakref.finalize(self, lambda: [close() for close in parts if os.getpid() == owner])
        """Stops the background threads and the workers. Dropping the last reference does the same."""

    def start_workers(self) -> None:
        """Now, rather than once there is much to do. It does not wait for them."""
        for lane in self.lanes:
            lane.start()

    def switch_to(self, loaded: LoadedModels) -> None:
        answerer = Answerer(loaded, self.settings)
        answerer.rooms.lookups = self.answerer.rooms.lookups
        self.answerer = answerer
        for starting in filter(None, [lane.switch_to(answerer) for lane in self.lanes]):
            starting.join()

    def forked(self) -> Self:
        """The same in a child. It shares its parent's models, unless those have threads of their own."""
        loaded = self.answerer.loaded
        if self.settings.threads > 1:
            loaded = LoadedModels(loaded.store, loaded.device, self.settings.threads)
        child = type(self)(self.settings, loaded)
        if self.settings.redis_url is None:
            child.scenes.held = self.scenes.held
        return child
