"""Errors as RFC 9457 problem details."""

from http import HTTPStatus

from pydantic import BaseModel
from starlette.responses import Response

from vantage3d import errors

MEDIA_TYPE = "application/problem+json"
RETRY_AFTER_S = 1


class Problem(BaseModel, use_attribute_docstrings=True):
    """Why a request failed."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    """Stable: the thing to branch on."""
    detail: str
    """The cause and, for a limit, its setting."""


class MalformedBody(errors.InvalidInput):
    """The body is not the JSON or multipart that it claims to be."""

    code = "malformed_body"


class Unauthorized(errors.VantageError):
    code = "unauthorized"


class Forbidden(errors.VantageError):
    code = "forbidden"


_STATUSES: dict[type, int] = {
    MalformedBody: 400,
    Unauthorized: 401,
    Forbidden: 403,
    errors.NotFound: 404,
    errors.TooLarge: 413,
    errors.UnknownFormat: 415,
    errors.InvalidInput: 422,
    errors.Overloaded: 429,
    errors.CallerLeft: 499,  # as nginx has it
    errors.VantageError: 500,
    errors.Unavailable: 503,
    errors.ModelStoreError: 503,
    errors.DeadlineExceeded: 504,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": str(RETRY_AFTER_S)},
    503: {"Retry-After": str(RETRY_AFTER_S)},
}


def status_of(error: errors.VantageError) -> int:
    return next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)


def problem_response(status: int, code: str, detail: str, headers: dict[str, str] | None = None) -> Response:
    title = "Client Closed Request" if status == 499 else HTTPStatus(status).phrase
    problem = Problem(title=title, status=status, code=code, detail=detail.encode(errors="replace").decode())
    return Response(problem.model_dump_json(), status, headers or _HEADERS.get(status), MEDIA_TYPE)
