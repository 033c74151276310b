"""Scenes as Redis holds them. Every key names Redis's `life`, so that what a snapshot brings back is never read.

| key | holds |
| --- | --- |
| `id:ID` | The scene's key, when this id expires, and its claim |
| `scene:KEY` | One copy of the scene |
| `ids:KEY` | Its ids, by when they expire. With the last one, the scene goes too. |
| `left-over` | The ids that give way when memory is short, likewise |
| `removal` | A random value that changes whenever an id is removed |
"""

import logging
import secrets
import time
from collections.abc import Sequence

from vantage3d.scene.scene import Scene
from vantage3d.storage.encoding import FORMAT_VERSION, decode, encode
from vantage3d.storage.held import Claim, StoredScene
from vantage3d.storage.redis_link import Command, RedisLink

log = logging.getLogger(__name__)

_ROOT = f"vantage3d:{FORMAT_VERSION}:"
_BYTES_PER_ID = 1000
_COPIES_IN_FLIGHT = 2
"""Redis holds a value in a connection's buffer too."""

_NAME = """
local prefix, id, key, entry, expiry, life, now, left_over = unpack(ARGV)
if redis.call('EXISTS', prefix .. 'scene:' .. key) == 0 then return 0 end
redis.call('SET', prefix .. 'id:' .. id, entry, 'PX', life)
local sets = {prefix .. 'ids:' .. key, left_over == '1' and prefix .. 'left-over' or nil}
for _, set in ipairs(sets) do
  redis.call('ZREMRANGEBYSCORE', set, 0, now)
  redis.call('ZADD', set, expiry, id)
end
for _, name in ipairs({prefix .. 'scene:' .. key, unpack(sets)}) do
  if redis.call('PTTL', name) < tonumber(life) then redis.call('PEXPIRE', name, life) end
end
return 1
"""
# A script that begins by removing may go on writing when Redis is full.
_REMOVE = """
local prefix, id, now, mark = unpack(ARGV)
local entry = redis.pcall('GET', prefix .. 'id:' .. id)
redis.call('DEL', prefix .. 'id:' .. id)
redis.call('SET', prefix .. 'removal', mark, 'EX', 86400)
redis.call('ZREM', prefix .. 'left-over', id)
if type(entry) ~= 'string' then return 0 end
local key = string.match(entry, '%S*')
redis.call('ZREM', prefix .. 'ids:' .. key, id)
redis.call('ZREMRANGEBYSCORE', prefix .. 'ids:' .. key, 0, now)
if redis.call('EXISTS', prefix .. 'ids:' .. key) == 0 then redis.call('DEL', prefix .. 'scene:' .. key) end
return 1
"""


class RedisScenes:
    """Where a call fails, the link says whether Redis was out of reach."""

    def __init__(self, link: RedisLink) -> None:
        self._link = link

    def put(self, stored: StoredScene, claim: Claim) -> bool:
        """Whether Redis now has it. Scenes that were left over make room."""
        naming = self._naming(stored, claim)
        if not self._make_room(_BYTES_PER_ID):
            return False
        if self._link.call(naming) == [1]:
            return True
        content = encode(stored.scene) if self._link.is_reachable else b""
        if not self._make_room(_COPIES_IN_FLIGHT * len(content)):
            return False
        writing = ("SET", self._name("scene", stored.scene.key), content, "PX", _life_ms(stored), "NX")
        return bool((self._link.call(writing, naming) or [0])[-1])

    def entry(self, scene_id: str) -> tuple[str, float, Claim] | None:
        """An id's scene key, expiry and claim."""
        try:
            key, expires_at, claim = (self._link.read(self._name("id", scene_id)) or b"").decode().split()
            return key, float(expires_at), Claim(int(claim))
        except ValueError:
            return None

    def scene(self, key: str) -> Scene | None:
        name = self._name("scene", key)
        content, exists = self._link.call(("GET", name), ("EXISTS", name)) or (None, 0)
        scene = None if content is None else decode(content)
        if scene is not None and scene.key == key:
            return scene
        if exists:
            log.warning("Dropped a corrupt scene from Redis.")
            self._link.call(("DEL", name))
        return None

    def remove(self, scene_id: str) -> bool | None:
        """Whether Redis had it; `None` if it could not be told."""
        command = ("EVAL", _REMOVE, 0, self._prefix, scene_id, time.time(), secrets.token_hex(8))
        (removed,) = self._link.call(command) or (None,)
        return None if removed is None else bool(removed)

    def last_removal(self) -> bytes | None:
        return self._link.read(self._prefix + "removal")

    def lacking(self, scene_ids: Sequence[str]) -> list[str]:
        """Those that Redis is known not to have."""
        names = [self._name("id", scene_id) for scene_id in scene_ids]
        (entries,) = (names and self._link.call(("MGET", *names))) or ([],)
        return [scene_id for scene_id, entry in zip(scene_ids, entries, strict=False) if entry is None]

    def drop_earlier_lives(self) -> None:
        """They would take up memory, and may hold scenes that were deleted."""
        cursor = b"0"
        while replies := self._link.call(("SCAN", cursor, "MATCH", f"{_ROOT}*", "COUNT", 10_000)):
            cursor, names = replies[0]
            if earlier := [name for name in names if not name.startswith(self._prefix.encode())]:
                self._link.call(("UNLINK", *earlier))
            if cursor == b"0":
                return

    @property
    def _prefix(self) -> str:
        return f"{_ROOT}{self._link.life}:"

    def _name(self, kind: str, own: str) -> str:
        return f"{self._prefix}{kind}:{own}"

    def _naming(self, stored: StoredScene, claim: Claim) -> Command:
        key = stored.scene.key
        entry = f"{key} {stored.expires_at} {claim.value}"
        times = stored.expires_at, _life_ms(stored), time.time()
        return "EVAL", _NAME, 0, self._prefix, stored.scene_id, key, entry, *times, int(claim == Claim.LEFT_OVER)

    def _make_room(self, size: int) -> bool:
        while self._link.free_bytes() < size:
            (oldest,) = self._link.call(("ZRANGE", self._prefix + "left-over", 0, 0)) or (None,)
            if not oldest or self.remove(oldest[0].decode()) is None:
                return False
        return True


def _life_ms(stored: StoredScene) -> int:
    return max(1, int((stored.expires_at - time.time()) * 1000))
