"""Scenes as Redis holds them. Every key names Redis's `life`, so that what a snapshot brings back is never read.

| key | holds |
| --- | --- |
| `id:ID` | Its parts, when it expires, and its claim |
| `scene:KEY`, `points:KEY` | A part: one copy of a scene's objects, or of the points that it shares with its edits |
| `ids:PART` | The part's ids, by when they expire. With the last one, the part goes too. |
| `left-over` | The ids that give way when memory is short, likewise |
| `removal` | A random value that changes whenever an id is removed |
"""

import logging
import secrets
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from vantage3d.scene.scene import KeptPoints, Scene
from vantage3d.storage.encoding import FORMAT_VERSION, decode, decode_points, encode, encode_points
from vantage3d.storage.held import Claim, StoredScene
from vantage3d.storage.redis_link import Command, RedisLink

log = logging.getLogger(__name__)

Part = TypeVar("Part")

_ROOT = f"vantage3d:{FORMAT_VERSION}:"
_BYTES_PER_ID = 1000
_COPIES_IN_FLIGHT = 2
"""Redis holds a value in a connection's buffer too."""

# It returns the parts that are missing, and names the scene only if there are none.
_NAME = """
local prefix, id, parts, entry, expiry, life, now, left_over = unpack(ARGV)
local missing, kept, sets = {}, {}, {left_over == '1' and prefix .. 'left-over' or nil}
for part in string.gmatch(parts, '[^,]+') do
  if redis.call('EXISTS', prefix .. part) == 0 then table.insert(missing, part) end
  table.insert(kept, prefix .. part)
  table.insert(sets, prefix .. 'ids:' .. part)
end
if #missing > 0 then return missing end
redis.call('SET', prefix .. 'id:' .. id, entry, 'PX', life)
for _, set in ipairs(sets) do
  redis.call('ZREMRANGEBYSCORE', set, 0, now)
  redis.call('ZADD', set, expiry, id)
  table.insert(kept, set)
end
for _, name in ipairs(kept) do
  if redis.call('PTTL', name) < tonumber(life) then redis.call('PEXPIRE', name, life) end
end
return missing
"""
# A script that begins by removing may go on writing when Redis is full.
_REMOVE = """
local prefix, id, now, mark = unpack(ARGV)
local entry = redis.pcall('GET', prefix .. 'id:' .. id)
redis.call('DEL', prefix .. 'id:' .. id)
redis.call('SET', prefix .. 'removal', mark, 'EX', 86400)
redis.call('ZREM', prefix .. 'left-over', id)
if type(entry) ~= 'string' then return 0 end
for part in string.gmatch(string.match(entry, '%S*'), '[^,]+') do
  redis.call('ZREM', prefix .. 'ids:' .. part, id)
  redis.call('ZREMRANGEBYSCORE', prefix .. 'ids:' .. part, 0, now)
  if redis.call('EXISTS', prefix .. 'ids:' .. part) == 0 then redis.call('DEL', prefix .. part) end
end
return 1
"""


class RedisScenes:
    """Where a call fails, the link says whether Redis was out of reach."""

    def __init__(self, link: RedisLink) -> None:
        self._link = link

    def put(self, stored: StoredScene, claim: Claim) -> bool:
        """Whether Redis now has it. Scenes that were left over make room."""
        naming, parts = self._naming(stored, claim), _parts(stored.scene)
        contents: dict[str, bytes] = {}
        for _ in range(len(parts) + 1):  # making room may take away a part that Redis had
            if not self._make_room(_BYTES_PER_ID + _COPIES_IN_FLIGHT * sum(map(len, contents.values()))):
                return False
            life = _life_ms(stored)
            writes = [("SET", self._prefix + part, content, "PX", life, "NX") for part, content in contents.items()]
            missing = (self._link.call(*writes, naming) or [None])[-1]
            if not missing:
                return missing is not None
            contents = {part: parts[part]() for part in map(bytes.decode, missing)}
        return False

    def entry(self, scene_id: str) -> tuple[str, float, Claim] | None:
        """An id's scene key, expiry and claim."""
        try:
            parts, expires_at, claim = (self._link.read(self._name("id", scene_id)) or b"").decode().split()
            return parts.partition(",")[0].removeprefix("scene:"), float(expires_at), Claim(int(claim))
        except ValueError:
            return None

    def scene(self, key: str, held_points: Callable[[str], KeptPoints | None]) -> Scene | None:
        """Points that this process holds are not fetched again."""

        def points_of(points_key: str) -> KeptPoints | None:
            return held_points(points_key) or self._part(self._name("points", points_key), decode_points)

        def decoded(content: bytes) -> Scene | None:
            scene = decode(content, points_of)
            return scene if scene and scene.key == key else None

        return self._part(self._name("scene", key), decoded)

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

    def _part(self, name: str, decoded: Callable[[bytes], Part | None]) -> Part | None:
        content, exists = self._link.call(("GET", name), ("EXISTS", name)) or (None, 0)
        part = None if content is None else decoded(content)
        if part is None and exists and self._link.is_reachable:
            log.warning("Dropped a corrupt scene from Redis.")
            self._link.call(("DEL", name))
        return part

    @property
    def _prefix(self) -> str:
        return f"{_ROOT}{self._link.life}:"

    def _name(self, kind: str, own: str) -> str:
        return f"{self._prefix}{kind}:{own}"

    def _naming(self, stored: StoredScene, claim: Claim) -> Command:
        parts = ",".join(_parts(stored.scene))
        entry = f"{parts} {stored.expires_at} {claim.value}"
        times = stored.expires_at, _life_ms(stored), time.time()
        return "EVAL", _NAME, 0, self._prefix, stored.scene_id, parts, entry, *times, int(claim == Claim.LEFT_OVER)

    def _make_room(self, size: int) -> bool:
        while self._link.free_bytes() < size:
            (oldest,) = self._link.call(("ZRANGE", self._prefix + "left-over", 0, 0)) or (None,)
            if not oldest or self.remove(oldest[0].decode()) is None:
                return False
        return True


def _parts(scene: Scene) -> dict[str, Callable[[], bytes]]:
    """By name, what encodes each."""
    parts: dict[str, Callable[[], bytes]] = {f"scene:{scene.key}": partial(encode, scene)}
    if scene.points is not None:
        parts[f"points:{scene.points_key}"] = partial(encode_points, scene.points)
    return parts


def _life_ms(stored: StoredScene) -> int:
    return max(1, int((stored.expires_at - time.time()) * 1000))
