"""A connection to one life of one Redis primary. It never stalls a request for long, and never raises."""

import logging
import math
import re
import threading
from collections.abc import Sequence
from typing import Any

import redis

from vantage3d.errors import InvalidInput
from vantage3d.settings import variable

log = logging.getLogger(__name__)

Command = tuple[str | bytes | float, ...]

_USABLE_SHARE = 0.8
"""Of `maxmemory`. The rest is for Redis's buffers, so that it never has to evict or refuse."""
_CLUSTER = "it is a Redis Cluster, and a single primary is needed"
_PASSING_REFUSALS = re.compile(r"WRONGTYPE|maxmemory")


class RedisLink:
    """After one failed call, the next ones leave Redis alone until `check` has reached it again.

    It is one connection that never reconnects unseen, so every reply comes from the Redis that `life` names.
    """

    def __init__(self, url: str, timeout_s: float) -> None:
        self.is_reachable = False
        self.life = ""
        """Changes whenever Redis may have gone back in time: at a restart, and when it is made a primary."""
        self._lock = threading.RLock()
        self._complaint = ""
        try:
            pool = redis.ConnectionPool.from_url(
                url, socket_timeout=timeout_s, socket_connect_timeout=timeout_s, protocol=2
            )
        except ValueError:
            raise InvalidInput(f"{variable('redis_url')} should be like redis://HOST:6379/0.") from None
        self._connection: Any = pool.make_connection()
        if self.check() is None and self._complaint == _CLUSTER:
            raise InvalidInput(f"{variable('redis_url')}: {_CLUSTER}.", "invalid_setting")

    def call(self, *commands: Command) -> list[Any] | None:
        """The replies, of which one that lacks memory or meets a spoilt key is `None`; `None` if out of reach."""
        if not self.is_reachable:  # a `check` may hold the lock for a whole timeout
            return None
        with self._lock:
            return self._exchange(commands) if self.is_reachable else None

    def read(self, name: str) -> bytes | None:
        (reply,) = self.call(("GET", name)) or (None,)
        return reply if isinstance(reply, bytes) else None

    def check(self) -> str | None:
        """Reach Redis if that can be done, and return its `life`."""
        with self._lock:
            replies = self._exchange([("INFO", "server"), ("INFO", "replication")])
            if replies is None:
                return None
            info = _fields(b"".join(replies))
            if info.get("redis_mode", info.get("server_mode")) == "cluster":
                self._give_up(_CLUSTER)
                return None
            if info.get("role") != "master" or "run_id" not in info:
                self._give_up("it is not a primary")
                return None
            if self._complaint:
                log.warning("Redis is back.")
            self.life = info["run_id"][:16] + info.get("master_replid2", "")[:8]
            self._complaint = ""
            self.is_reachable = True
            return self.life

    def free_bytes(self) -> float:
        """What may still be written; infinite where Redis has no limit, or is out of reach."""
        info = _fields((self.call(("INFO", "memory")) or [b""])[0])
        return _USABLE_SHARE * (int(info.get("maxmemory", 0)) or math.inf) - int(info.get("used_memory", 0))

    def close(self) -> None:
        with self._lock:
            self.is_reachable = False
            self._connection.disconnect()

    def _exchange(self, commands: Sequence[Command]) -> list[Any] | None:
        try:
            self._connection.send_packed_command(self._connection.pack_commands(commands))
            return [self._reply() for _ in commands]
        except (redis.RedisError, OSError) as error:
            self._give_up(type(error).__name__ if isinstance(error, redis.ResponseError) else str(error))
            return None

    def _reply(self) -> Any:
        try:
            return self._connection.read_response()
        except redis.ResponseError as error:
            if not _PASSING_REFUSALS.search(str(error)):
                raise
            return None

    def _give_up(self, cause: str) -> None:
        if not self._complaint:
            log.warning("Redis is out of reach (%s): scenes stay on this replica until it is back.", cause)
        self._complaint = cause or "no reply"
        self.close()


def _fields(info: bytes) -> dict[str, str]:
    return dict(re.findall(r"^(\w+):(.*?)\r$", info.decode(errors="replace"), re.MULTILINE))
