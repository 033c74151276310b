"""Scenes that replicas share through Redis. Redis may fail at any time: then each replica answers from its own."""

import logging
import math
import re
import threading
import time
from collections import Counter

from vantage3d.errors import Unavailable
from vantage3d.settings import Settings
from vantage3d.storage.encoding import FORMAT_VERSION, StoredScene, decode, encode
from vantage3d.storage.redis_link import RedisLink
from vantage3d.storage.scenes import SCENE_ID, SceneStore

log = logging.getLogger(__name__)

_SCENE = f"vantage3d:{FORMAT_VERSION}:scene:"
_WORK = f"vantage3d:{FORMAT_VERSION}:work:"
_DELETED = "vantage3d:deleted"
"""A sorted set of deleted ids, scored by when they would have expired. It is read with every question, so it is the
last key that an LRU policy evicts, and a scene that is merely missing (evicted, or lost in a restart) is not taken
for a deleted one."""
_SYNC_INTERVAL_S = 0.5
_CLOCK_SKEW_S = 60


class SharedSceneStore(SceneStore):
    """A background thread reconnects, and writes to Redis whatever it missed or lost."""

    def __init__(self, link: RedisLink, settings: Settings) -> None:
        super().__init__(settings)
        self.link = link
        self.redis_lookups: Counter[str] = Counter(hit=0, miss=0)
        self._unpublished: set[str] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._keep_in_sync, name="redis-sync", daemon=True).start()

    def delete(self, scene_id: str) -> None:
        refusal = Unavailable("Redis is down or full, so the scene cannot be deleted everywhere.", "redis_unavailable")
        if self._find(scene_id) is None and not self.link.is_reachable:
            raise refusal
        stored = self.get(scene_id)
        life_s = math.ceil(max(self._ttl_s, stored.expires_at - time.time())) + _CLOCK_SKEW_S
        marked = self.link.call(("ZADD", _DELETED, stored.expires_at, scene_id), ("EXPIRE", _DELETED, life_s))
        if marked is None or isinstance(marked[0], Exception):
            raise refusal
        self.held.pop(scene_id)
        self.link.call(("UNLINK", _SCENE + scene_id), ("ZREMRANGEBYSCORE", _DELETED, 0, time.time() - _CLOCK_SKEW_S))

    def close(self) -> None:
        self._closed.set()

    def _find(self, scene_id: str) -> StoredScene | None:
        if not re.fullmatch(SCENE_ID, scene_id):
            return None
        held = super()._find(scene_id)
        replies = self.link.call(
            ("ZSCORE", _DELETED, scene_id), ("GET" if held is None else "EXISTS", _SCENE + scene_id)
        )
        if replies is None:
            return held
        deleted, content = replies
        if isinstance(deleted, float):
            self.held.pop(scene_id)
            return None
        if held is None:
            return self._adopt(scene_id, content)
        if not content:
            self._unpublished.add(scene_id)
        return held

    def _adopt(self, scene_id: str, content: object) -> StoredScene | None:
        stored = decode(content) if isinstance(content, bytes) else None
        if stored is not None and stored.scene_id == scene_id:
            self.redis_lookups["hit"] += 1
            self.held.put(scene_id, stored)
            return stored
        self.redis_lookups["miss"] += 1
        if content is not None:
            log.warning("Dropped a corrupt scene from Redis; a replica that holds it will write it again.")
            self.link.call(("UNLINK", _SCENE + scene_id))
        return None

    def _last_id(self, key: str) -> str | None:
        shared = self.link.read(_WORK + key)
        if shared is not None and re.fullmatch(SCENE_ID.encode(), shared):
            return shared.decode()
        return super()._last_id(key)

    def _keep(self, stored: StoredScene) -> None:
        super()._keep(stored)
        if not self._publish(stored):
            self._unpublished.add(stored.scene_id)

    def _publish(self, stored: StoredScene) -> bool:
        life_ms = max(1, int((stored.expires_at - time.time()) * 1000))
        replies = self.link.call(
            ("SET", _SCENE + stored.scene_id, encode(stored), "PX", life_ms),
            ("SET", _WORK + stored.scene.key, stored.scene_id, "PX", life_ms),
        )
        return replies is not None and replies[0] is True

    def _keep_in_sync(self) -> None:
        while not self._closed.wait(_SYNC_INTERVAL_S):
            if not self.link.is_reachable and self.link.reconnect():
                self._unpublished.update(stored.scene_id for stored in self.held.snapshot())
            if self.link.is_reachable:
                self._drop_deleted()
                self._publish_missing()
        self.link.close()

    def _drop_deleted(self) -> None:
        """Forget scenes that were deleted elsewhere, so that they stay deleted if Redis then fails."""
        ids = [stored.scene_id for stored in self.held.snapshot()] or [""]
        (scores,) = self.link.call(("ZMSCORE", _DELETED, *ids)) or ([],)
        if not isinstance(scores, Exception):
            for scene_id, score in zip(ids, scores, strict=False):
                if score is not None:
                    self.held.pop(scene_id)
        elif "WRONGTYPE" in str(scores):
            self.link.call(("UNLINK", _DELETED))

    def _publish_missing(self) -> None:
        while self._unpublished:
            scene_id = self._unpublished.pop()
            stored = self.held.peek(scene_id)
            if stored is not None and not self._is_published(scene_id) and not self._publish(stored):
                self._unpublished.add(scene_id)
                return

    def _is_published(self, scene_id: str) -> bool:
        return any(self.link.call(("EXISTS", _SCENE + scene_id), ("ZSCORE", _DELETED, scene_id)) or ())
