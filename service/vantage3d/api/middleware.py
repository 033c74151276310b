"""What every request passes through: its id, who may call, errors as problems, and its record."""

import logging
import random
import re
from time import perf_counter

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vantage3d.api.access import Access
from vantage3d.api.problems import problem_of, problem_response
from vantage3d.server import logs
from vantage3d.server.metrics import Metrics

log = logging.getLogger(__name__)

_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
_UNLOGGED = {"/health/live", "/health/ready", "/metrics"}


class RequestMiddleware:
    """It checks access before anything reads the body."""

    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = perf_counter()
        headers = Headers(scope=scope)
        offered = headers.get("x-request-id", "")
        # An id is no secret, and `secrets` would hand the GIL to a lane.
        request_id = offered if _REQUEST_ID.fullmatch(offered) else random.randbytes(8).hex()
        logs.request_id.set(request_id)
        status = 0
        code = None

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = (b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            self._access.check(scope["path"], headers)
            await self._app(scope, receive, send_with_id)
        except Exception as error:
            problem = problem_of(error)
            code = problem.code
            if not status:
                response = problem_response(problem, error.headers if isinstance(error, HTTPException) else None)
                await response(scope, receive, send_with_id)
        self._record(scope, status, code, perf_counter() - started)
        return None

    def _record(self, scope: Scope, status: int, code: str | None, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", "other")  # the pattern, since a path holds a scene's id
        self._metrics.count_request(route, status, code, seconds)
        if code is not None or route not in _UNLOGGED:
            fields = {"method": scope["method"], "route": route, "status": status, "ms": round(seconds * 1000, 1)}
            log.info("request", extra={"fields": fields | ({} if code is None else {"code": code})})
