"""The parts of a `Grounder` that have threads or connections, and so belong to one process."""

import math
import os
import weakref
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from vantage3d.grounding.answering import predict
from vantage3d.inference.batcher import Batcher, BatchLimits
from vantage3d.loading import LoadedModels
from vantage3d.settings import Settings
from vantage3d.storage.opening import open_storage

if TYPE_CHECKING:
    from vantage3d.language.llm import LlmExpander

_LIMITS = {"cpu": BatchLimits(tokens=256, padding=24), "cuda": BatchLimits(tokens=4096, padding=math.inf)}
"""A larger batch outgrows a CPU's cache and is slower. 24 tokens take it as long as the fixed cost of one more run."""


class Runtime:
    def __init__(self, settings: Settings, loaded: LoadedModels) -> None:
        self.settings = settings
        self.loaded = loaded
        self.scenes, self.expansions = open_storage(settings)
        self.llm: LlmExpander | None = None
        if settings.llm_url is not None:
            from vantage3d.language import llm  # only now, because importing its HTTP client takes a while

            self.llm = llm.LlmExpander(settings, self.expansions)
        self.limits = _LIMITS[loaded.device]
        if settings.max_batch_tokens is not None:
            self.limits = replace(self.limits, tokens=settings.max_batch_tokens)
        self.batcher = Batcher(predict, self.limits, max_queue=settings.max_queue)
        parts = [part.close for part in (self.batcher, self.scenes, self.llm) if part]
        owner = os.getpid()
        self.close = weakref.finalize(self, lambda: [close() for close in parts if os.getpid() == owner])
        """Stops the background threads. Dropping the last reference does the same."""

    def forked(self) -> Self:
        """The same in a child. It shares its parent's models, unless those have threads of their own."""
        loaded = self.loaded
        if self.settings.threads > 1:
            loaded = LoadedModels(loaded.store, loaded.device, self.settings.threads)
        child = type(self)(self.settings, loaded)
        if self.settings.redis_url is None:
            child.scenes.held = self.scenes.held
        return child
