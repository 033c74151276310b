"""Scenes by their ids, in this process alone."""

import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable
from weakref import WeakValueDictionary

from vantage3d.errors import NotFound, Overloaded
from vantage3d.scene.scene import Scene
from vantage3d.settings import Settings, in_bytes, variable
from vantage3d.storage.held import Claim, HeldScenes, StoredScene


class SceneStore:
    """Keeps a scene under a random id until it expires or is deleted, or else refuses it."""

    settling_s = 0.0
    """How long after `delete` another replica may still answer."""

    def __init__(self, settings: Settings, held: HeldScenes | None = None) -> None:
        self.held = held or HeldScenes(in_bytes(settings.scene_cache_mb))
        self.work_lookups: Counter[str] = Counter(hit=0, miss=0)
        self._ttl_s = settings.scene_ttl_s
        self._turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._turns_lock = threading.Lock()

    def add(self, key: str, understand: Callable[[], Scene], *, is_left_over: bool = False) -> StoredScene:
        """Store the scene of `key` under a new id. Of calls with one key, only the first calls `understand`.

        A scene that is left over from a question gives way to others, and its id is empty where there is no room.
        """
        with self._turns_lock:
            turn = self._turns.setdefault(key, threading.Semaphore())
        with turn:
            known = self._with_key(key)
            self.work_lookups["miss" if known is None else "hit"] += 1
            scene = known or understand()
            stored = self._keep(scene, is_left_over)
        if stored is None and not is_left_over:
            raise Overloaded(f"{self._fullness()} Delete some scenes, or wait until they expire.")
        return stored or StoredScene("", 0, scene)

    def get(self, scene_id: str) -> StoredScene:
        stored = self._find(scene_id)
        if stored is None:
            raise unknown_scene()
        return stored

    def is_at_hand(self, scene_id: str) -> bool:
        """Whether `get` will not wait for the network."""
        return True

    def delete(self, scene_id: str) -> None:
        self.get(scene_id)
        self.held.pop(scene_id)

    def close(self) -> None:
        """Stop any work in the background."""

    def _find(self, scene_id: str) -> StoredScene | None:
        return self.held.get(scene_id)

    def _with_key(self, key: str) -> Scene | None:
        return self.held.with_key(key)

    def _keep(self, scene: Scene, is_left_over: bool) -> StoredScene | None:
        stored = self._with_new_id(scene)
        return stored if self.held.put(stored, Claim.LEFT_OVER if is_left_over else Claim.PROMISED) else None

    def _with_new_id(self, scene: Scene) -> StoredScene:
        return StoredScene(secrets.token_hex(16), round(time.time() + self._ttl_s, 3), scene)

    def _fullness(self) -> str:
        return f"The server's memory for scenes is full ({variable('scene_cache_mb')})."


def unknown_scene() -> NotFound:
    return NotFound(
        f"No scene has this id: it is unknown or deleted, or has expired ({variable('scene_ttl_s')})."
        " Send the scene again."
    )
