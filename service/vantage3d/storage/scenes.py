"""Scenes in this process."""

import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable
from weakref import WeakValueDictionary

from vantage3d.errors import NotFound
from vantage3d.scene.scene import Scene
from vantage3d.settings import Settings, in_bytes, variable
from vantage3d.storage.encoding import StoredScene
from vantage3d.storage.memory import MemoryCache

SCENE_ID = r"[0-9a-f]{32}"
_KEYS_REMEMBERED = 10_000


class SceneStore:
    """Keeps scenes under random ids until they expire, are deleted or are crowded out.

    The work of understanding a scene is found again through the last id that it was stored under, so that deleting a
    scene leaves no copy of it behind.
    """

    def __init__(self, settings: Settings) -> None:
        self.held = MemoryCache[StoredScene](in_bytes(settings.scene_cache_mb), lambda stored: stored.scene.nbytes)
        self.work_lookups: Counter[str] = Counter(hit=0, miss=0)
        self._ttl_s = settings.scene_ttl_s
        self._last_ids = MemoryCache[str](_KEYS_REMEMBERED, lambda _: 1)
        self._turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._lock = threading.Lock()

    def add(self, key: str, understand: Callable[[], Scene]) -> StoredScene:
        """Store the scene of `key` under a new id. Of calls with one key, only the first calls `understand`."""
        with self._lock:
            turn = self._turns.setdefault(key, threading.Semaphore())
        with turn:
            last_id = self._last_id(key)
            known = None if last_id is None else self._find(last_id)
            if known is not None and known.scene.key == key:
                self.work_lookups["hit"] += 1
                scene = known.scene
            else:
                self.work_lookups["miss"] += 1
                scene = understand()
            stored = StoredScene(secrets.token_hex(16), round(time.time() + self._ttl_s, 3), scene)
            self._keep(stored)
        return stored

    def get(self, scene_id: str) -> StoredScene:
        stored = self._find(scene_id)
        if stored is None:
            raise NotFound(
                f"No scene has this id: it is unknown or deleted, or has expired ({variable('scene_ttl_s')})."
                " Send the scene again."
            )
        return stored

    def delete(self, scene_id: str) -> None:
        self.get(scene_id)
        self.held.pop(scene_id)

    def close(self) -> None:
        """Stop any work in the background."""

    def _find(self, scene_id: str) -> StoredScene | None:
        stored = self.held.get(scene_id)
        return stored if stored is not None and stored.expires_at > time.time() else None

    def _last_id(self, key: str) -> str | None:
        return self._last_ids.get(key)

    def _keep(self, stored: StoredScene) -> None:
        self.held.put(stored.scene_id, stored)
        self._last_ids.put(stored.scene.key, stored.scene_id)

    def drop_expired(self) -> None:
        now = time.time()
        for stored in self.held.snapshot():
            if stored.expires_at <= now:
                self.held.pop(stored.scene_id)
