"""The scenes in this process's memory: one copy of each, however many ids it has, and of points that they share."""

import math
import threading
import time
from collections import Counter, OrderedDict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import IntEnum

from vantage3d.scene.scene import KeptPoints, Scene
from vantage3d.schemas.answers import SceneInfo

_BYTES_PER_ID = 500
_LARGEST_SHARES = {"objects": 0.25, "points": 0.4}
"""They count as no more of the limit, so that a scene of any size can be held, and edited."""


@dataclass(frozen=True)
class StoredScene:
    """A scene under one of its ids."""

    scene_id: str
    expires_at: float
    """Seconds since 1970."""
    scene: Scene

    @property
    def info(self) -> SceneInfo:
        expiry = datetime.fromtimestamp(self.expires_at, UTC)
        return SceneInfo(
            scene_id=self.scene_id,
            expires_at=expiry,
            frame=self.scene.frame_info,
            floors=self.scene.floors,
            objects=self.scene.listed,
            structure=self.scene.walls_and_floors,
        )


class Claim(IntEnum):
    """An id's claim to its memory. The weakest gives way first, and only to one at least as strong."""

    LEFT_OVER = 0
    """It came with a question, and is kept in case another follows."""
    COPY = 1
    """Redis keeps it until it expires."""
    PROMISED = 2
    """This process does, so it never gives way."""


class HeldScenes:
    """Safe to share between threads."""

    def __init__(self, limit: int, most_ids: float = math.inf) -> None:
        self.lookups: Counter[str] = Counter(hit=0, miss=0)
        self.size = 0
        self._limit = limit
        self._most_ids = most_ids
        self._by_claim = {claim: OrderedDict[str, StoredScene]() for claim in Claim}
        self._scenes: dict[str, Scene] = {}
        self._id_counts: Counter[str] = Counter()
        self._points: dict[str, KeptPoints] = {}
        self._scene_counts: Counter[str] = Counter()
        self._lock = threading.RLock()

    def __contains__(self, scene_id: str) -> bool:
        return any(scene_id in held for held in self._by_claim.values())

    def get(self, scene_id: str) -> StoredScene | None:
        with self._lock:
            for claim, held in self._by_claim.items():
                if (stored := held.get(scene_id)) and stored.expires_at > time.time():
                    if claim != Claim.PROMISED:  # those stay in the order in which they expire
                        held.move_to_end(scene_id)
                    self.lookups["hit"] += 1
                    return stored
            self.lookups["miss"] += 1
            return None

    def with_key(self, key: str) -> Scene | None:
        return self._scenes.get(key)

    def points(self, points_key: str) -> KeptPoints | None:
        return self._points.get(points_key)

    def listed(self, *claims: Claim) -> list[StoredScene]:
        with self._lock:
            return [stored for claim in claims for stored in self._by_claim[claim].values()]

    def put(self, stored: StoredScene, claim: Claim) -> bool:
        """Whether there was room."""
        key = stored.scene.key
        with self._lock:
            self.pop(stored.scene_id)
            scene = self._scenes.get(key) or self._admitted(stored.scene)
            self.size += _BYTES_PER_ID
            self._id_counts[key] += 1
            self._by_claim[claim][stored.scene_id] = replace(stored, scene=scene)
            while self.size > self._limit or sum(map(len, self._by_claim.values())) > self._most_ids:
                self.pop(self._weakest(claim) or stored.scene_id)
            return stored.scene_id in self._by_claim[claim]

    def pop(self, scene_id: str) -> bool:
        """Whether it was held."""
        with self._lock:
            for held in self._by_claim.values():
                if stored := held.pop(scene_id, None):
                    self._release(stored.scene)
                    return True
            return False

    def drop_expired(self) -> None:
        now = time.time()
        for stored in self.listed(*Claim):
            if stored.expires_at <= now:
                self.pop(stored.scene_id)

    def _weakest(self, newcomer: Claim) -> str | None:
        """The id that should give way: an expired one, or else the least recently used of the weakest claim."""
        firsts = {claim: next(iter(held.values())) for claim, held in self._by_claim.items() if held}
        expired = [stored for stored in firsts.values() if stored.expires_at <= time.time()]
        weaker = [stored for claim, stored in firsts.items() if claim <= min(newcomer, Claim.COPY)]
        return next((stored.scene_id for stored in expired + weaker), None)

    def _admitted(self, scene: Scene) -> Scene:
        if scene.points is not None:
            if scene.points_key not in self._points:
                self._points[scene.points_key] = scene.points
                self.size += self._cost("points", scene.points.nbytes)
            self._scene_counts[scene.points_key] += 1
            if scene.points is not self._points[scene.points_key]:
                scene = replace(scene, points=self._points[scene.points_key])
        self.size += self._cost("objects", scene.nbytes)
        self._scenes[scene.key] = scene
        return scene

    def _release(self, scene: Scene) -> None:
        self.size -= _BYTES_PER_ID
        self._id_counts[scene.key] -= 1
        if self._id_counts[scene.key]:
            return
        self.size -= self._cost("objects", scene.nbytes)
        del self._id_counts[scene.key], self._scenes[scene.key]
        if scene.points is not None:
            self._scene_counts[scene.points_key] -= 1
            if not self._scene_counts[scene.points_key]:
                self.size -= self._cost("points", scene.points.nbytes)
                del self._scene_counts[scene.points_key], self._points[scene.points_key]

    def _cost(self, part: str, nbytes: int) -> int:
        return min(nbytes, int(_LARGEST_SHARES[part] * self._limit))
