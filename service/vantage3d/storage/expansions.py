"""What the LLM wrote, in this process and in Redis."""

from typing import TYPE_CHECKING

from vantage3d.storage.memory import MemoryCache

if TYPE_CHECKING:
    from vantage3d.storage.redis_link import RedisLink

_PREFIX = "vantage3d:1:texts:"
_TTL_S = 7 * 86400
_MEMORY_BYTES = 16 * 2**20
_BYTES_PER_ENTRY = 300
_LEFT_FOR_SCENES = 16 * 2**20


class ExpansionCache:
    def __init__(self, link: "RedisLink | None") -> None:
        self.held = MemoryCache[bytes](_MEMORY_BYTES, lambda value: len(value) + _BYTES_PER_ENTRY)
        self._link = link

    def get(self, key: str) -> bytes | None:
        value = self.held.get(key)
        if value is None and self._link is not None and (value := self._link.read(_PREFIX + key)):
            self.held.put(key, value)
        return value

    def put(self, key: str, value: bytes) -> None:
        self.held.put(key, value)
        if self._link is not None and self._link.free_bytes() > _LEFT_FOR_SCENES:
            self._link.call(("SET", _PREFIX + key, value, "EX", _TTL_S))
