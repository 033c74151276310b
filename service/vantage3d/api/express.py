"""A short way to the one route that is called all the time."""

from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send


class Express:
    """ASGI middleware that calls a POST route itself, since FastAPI's dispatch costs as much as the rest of HTTP.

    The route must take the request alone, and return a response.
    """

    def __init__(self, app: ASGIApp, route: Route) -> None:
        self._app, self._route = app, route
        self._endpoint: Callable[[Request], Awaitable[Response]] = route.endpoint

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or scope["path"] != self._route.path:
            return await self._app(scope, receive, send)
        scope["route"] = self._route
        response = await self._endpoint(Request(scope, receive))
        return await response(scope, receive, send)
