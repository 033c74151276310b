"""Scenes that replicas share. Redis is the truth, a replica is a cache of it, and nothing is ever written back.

A replica trusts its cache for the length of a lease, which it renews by dropping what Redis no longer has. So a
deletion has reached every replica one lease later. While Redis is out of reach, a replica answers from what it holds.
"""

import threading
import time
from collections import Counter

from vantage3d.errors import Unavailable
from vantage3d.scene.scene import Scene
from vantage3d.schemas.values import SCENE_ID
from vantage3d.settings import Settings, in_bytes
from vantage3d.storage.held import Claim, HeldScenes, StoredScene
from vantage3d.storage.redis_link import RedisLink
from vantage3d.storage.redis_scenes import RedisScenes
from vantage3d.storage.scenes import SceneStore, unknown_scene

LEASE_S = 0.5

_RENEWAL_INTERVAL_S = 0.1
_MOST_IDS = 4096
"""A renewal may have to ask about each."""


class SharedSceneStore(SceneStore):
    """A scene that arrives while Redis is out of reach is this replica's promise, until Redis can take it over."""

    settling_s = LEASE_S

    def __init__(self, link: RedisLink, settings: Settings) -> None:
        super().__init__(settings, HeldScenes(in_bytes(settings.scene_cache_mb), _MOST_IDS))
        self.link = link
        self.redis_lookups: Counter[str] = Counter(hit=0, miss=0)
        self._redis = RedisScenes(link)
        self._lock = threading.RLock()
        """Held from asking Redis until the cache agrees with the reply."""
        self._lease_end = 0.0
        self._life = ""
        self._last_removal: bytes | None = None
        self._closed = threading.Event()
        self._renew()
        threading.Thread(target=self._keep_renewing, name="redis-lease", daemon=True).start()

    def is_at_hand(self, scene_id: str) -> bool:
        return time.monotonic() < self._lease_end - _RENEWAL_INTERVAL_S and scene_id in self.held

    def delete(self, scene_id: str) -> None:
        if not SCENE_ID.fullmatch(scene_id):
            raise unknown_scene()
        with self._lock:
            was_shared = self._redis.remove(scene_id)
            if was_shared is None:
                raise Unavailable("Redis is down, so the scene cannot be deleted everywhere.", "redis_unavailable")
            if not (self.held.pop(scene_id) or was_shared):
                raise unknown_scene()

    def close(self) -> None:
        self._closed.set()

    def _find(self, scene_id: str) -> StoredScene | None:
        if self._has_lapsed():
            with self._lock:
                if self._has_lapsed():
                    self._renew()
        stored = self.held.get(scene_id)
        if stored is not None or not self.link.is_reachable or not SCENE_ID.fullmatch(scene_id):
            return stored
        with self._lock:
            entry = self._redis.entry(scene_id)
            scene = entry and self._with_key(entry[0])
            self.redis_lookups["hit" if scene else "miss"] += 1
            if entry and scene:
                stored = StoredScene(scene_id, entry[1], scene)
                self.held.put(stored, entry[2])
        return stored

    def _with_key(self, key: str) -> Scene | None:
        return self.held.with_key(key) or (self._redis.scene(key, self.held.points) if self.link.is_reachable else None)

    def _keep(self, scene: Scene, is_left_over: bool) -> StoredScene | None:
        if self.link.is_reachable:
            stored = self._with_new_id(scene)
            claim = Claim.LEFT_OVER if is_left_over else Claim.COPY
            with self._lock:
                if self._redis.put(stored, claim):
                    self.held.put(stored, claim)
                    return stored
                if self.link.is_reachable:
                    return None
        return super()._keep(scene, is_left_over)  # under another id, since Redis may have got the first

    def _fullness(self) -> str:
        return "Redis is full (`maxmemory`)." if self.link.is_reachable else super()._fullness()

    def _has_lapsed(self) -> bool:
        return self.link.is_reachable and time.monotonic() > self._lease_end

    def _keep_renewing(self) -> None:
        while not self._closed.wait(_RENEWAL_INTERVAL_S):
            self._renew()
        self.link.close()

    def _renew(self) -> None:
        with self._lock:
            started = time.monotonic()
            was_cut_off = not self.link.is_reachable
            if was_cut_off:
                self._lease_end = 0
            if (life := self.link.check()) is None:
                return
            if life != self._life:
                self._redis.drop_earlier_lives()
            removal = self._redis.last_removal()
            if was_cut_off or (life, removal) != (self._life, self._last_removal):
                cached = [stored.scene_id for stored in self.held.listed(Claim.LEFT_OVER, Claim.COPY)]
                for scene_id in cached if life != self._life else self._redis.lacking(cached):
                    self.held.pop(scene_id)
            self._life = life
            self._last_removal = removal
            self._hand_over()
            self._lease_end = started + LEASE_S

    def _hand_over(self) -> None:
        """Each is written once at most: if Redis fails meanwhile it may have the scene, and then it alone decides."""
        for stored in self.held.listed(Claim.PROMISED):
            if not self.link.is_reachable:
                return
            is_taken = self._redis.put(stored, Claim.COPY)
            if not is_taken and self.link.is_reachable:  # it is full
                return
            self.held.put(stored, Claim.COPY)
