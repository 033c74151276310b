"""What the service does between requests: follow the model store, forget expired scenes, and free their memory."""

import asyncio
import contextlib
import gc
import logging
from pathlib import Path

from vantage3d.errors import ModelStoreError
from vantage3d.grounder import Grounder
from vantage3d.malloc import trim_malloc
from vantage3d.schemas.answers import ModelsInfo
from vantage3d.server.metrics import Metrics

log = logging.getLogger(__name__)

_SWEEP_INTERVAL_S = 10
_STRAGGLERS_S = 3


async def reload_models(grounder: Grounder, metrics: Metrics) -> ModelsInfo:
    try:
        info = await asyncio.to_thread(grounder.reload)
    except ModelStoreError as error:
        metrics.reloads("refused").inc()
        log.error("Refused the new models; the old ones keep serving. %s", error)
        raise ModelStoreError(f"{error} The old models keep serving.", "reload_refused") from error
    # The old models' caches refer to themselves. A second collection follows the requests that still use them.
    gc.collect()
    asyncio.get_running_loop().call_later(_STRAGGLERS_S, gc.collect)
    await asyncio.to_thread(trim_malloc)
    metrics.reloads("loaded").inc()
    log.info("Reloaded the models.", extra={"fields": {"models": {one.name: one.version for one in info.models}}})
    return info


async def follow_store(grounder: Grounder, metrics: Metrics) -> None:
    """Reload once the store's files have changed and then stayed the same for an interval: a copy takes time."""
    interval, root = grounder.settings.reload_interval_s, grounder.loaded.store.root
    tried = seen = _listing(root)
    while interval:
        await asyncio.sleep(interval)
        before, seen = seen, await asyncio.to_thread(_listing, root)
        if seen == before != tried:
            tried = seen
            with contextlib.suppress(ModelStoreError):
                await reload_models(grounder, metrics)


async def sweep_scenes(grounder: Grounder) -> None:
    while True:
        await asyncio.sleep(_SWEEP_INTERVAL_S)
        grounder.scenes.held.drop_expired()
        await asyncio.to_thread(trim_malloc)


def _listing(root: Path) -> set[tuple[Path, int, int]] | None:
    try:
        return {(path, path.stat().st_size, path.stat().st_mtime_ns) for path in root.glob("*/*/*")}
    except OSError:
        return None
