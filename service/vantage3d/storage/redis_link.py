"""A connection to Redis that never stalls a request for long, and never raises."""

import logging
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from vantage3d.errors import InvalidInput
from vantage3d.settings import variable

log = logging.getLogger(__name__)


class RedisLink:
    """After one failed call, the next ones leave Redis alone until `reconnect` has reached it again."""

    def __init__(self, url: str, timeout_s: float) -> None:
        self.is_reachable = True
        # The one immediate retry replaces a pooled connection that Redis has closed; a timeout is not retried.
        retry = Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,))
        try:
            self._redis = redis.from_url(url, socket_timeout=timeout_s, socket_connect_timeout=timeout_s, retry=retry)
        except ValueError:
            raise InvalidInput(f"{variable('redis_url')} should be like redis://HOST:6379/0.") from None

    def call(self, *commands: tuple[str | bytes | float, ...]) -> list[Any] | None:
        """The replies to some commands, a refused one's being its exception; `None` if Redis is out of reach."""
        if not self.is_reachable:
            return None
        batch = self._redis.pipeline(transaction=False)
        for command in commands:
            batch.execute_command(*command)  # type: ignore[no-untyped-call]
        try:
            return batch.execute(raise_on_error=False)
        except (redis.RedisError, OSError) as error:
            self.is_reachable = False
            log.warning("Redis is out of reach (%s): scenes stay on this replica until it is back.", error)
            return None

    def read(self, name: str) -> bytes | None:
        (reply,) = self.call(("GET", name)) or (None,)
        return reply if isinstance(reply, bytes) else None

    def reconnect(self) -> bool:
        try:
            self._redis.ping()
        except (redis.RedisError, OSError):
            return False
        log.warning("Redis is back.")
        self.is_reachable = True
        return True

    def close(self) -> None:
        self._redis.close()
