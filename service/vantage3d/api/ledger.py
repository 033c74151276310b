"""Finished requests, on their way to the log and the metrics."""

import asyncio
import logging
import time
from typing import NamedTuple

from vantage3d.api import logs
from vantage3d.api.metrics import Metrics
from vantage3d.schemas.answers import Answer

log = logging.getLogger(__name__)

_DELAY_S = 0.2
_UNLOGGED = {"/health/live", "/health/ready", "/metrics"}


class Finished(NamedTuple):
    request_id: str
    method: str
    route: str
    """The route's pattern and not its path, which holds a scene's id."""
    status: int
    code: str | None
    """Of the error, if it failed."""
    seconds: float


class Ledger:
    """Records successes several at a time, and failures at once. Used on the event loop only.

    A model run leaves none of this code in the processor's caches, so one record costs almost as much as several.
    """

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._requests: list[tuple[float, Finished]] = []
        self._answers: list[Answer] = []

    def add_answer(self, answer: Answer) -> None:
        """It is counted when its request is."""
        self._answers.append(answer)

    def add_request(self, request: Finished) -> None:
        self._requests.append((time.time(), request))
        if request.code is not None:
            self.flush()
        elif len(self._requests) == 1:
            asyncio.get_running_loop().call_later(_DELAY_S, self.flush)

    def flush(self) -> None:
        requests, answers, self._requests, self._answers = self._requests, self._answers, [], []
        for answer in answers:
            self._metrics.count_answer(answer)
        for ended, (request_id, method, route, status, code, seconds) in requests:
            self._metrics.count_request(route, status, code, seconds)
            if code is not None or route not in _UNLOGGED:
                fields = {"time": logs.timestamp(ended), "request_id": request_id, "method": method, "route": route}
                outcome = {"status": status, "ms": round(seconds * 1000, 1)} | ({} if code is None else {"code": code})
                log.info("request", extra={"fields": fields | outcome})
