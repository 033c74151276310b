"""Errors as RFC 9457 problem details."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.responses import Response

from vantage3d import errors

log = logging.getLogger(__name__)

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
_ROUTING_CODES = {404: "route_not_found", 405: "method_not_allowed"}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": str(RETRY_AFTER_S)},
    503: {"Retry-After": str(RETRY_AFTER_S)},
}


def problem_of(error: Exception) -> Problem:
    """An unforeseen error is logged, and tells the caller nothing of itself."""
    if isinstance(error, HTTPException):
        return _problem(error.status_code, _ROUTING_CODES.get(error.status_code, "invalid_input"), f"{error.detail}.")
    if not isinstance(error, errors.VantageError):
        log.error("A request failed.", exc_info=error)
        error = errors.InternalError()
    return _problem(next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), error.code, str(error))


def problem_response(problem: Problem, headers: Mapping[str, str] | None) -> Response:
    return Response(problem.model_dump_json(), problem.status, headers or _HEADERS.get(problem.status), MEDIA_TYPE)


def _problem(status: int, code: str, detail: str) -> Problem:
    title = "Client Closed Request" if status == 499 else HTTPStatus(status).phrase
    return Problem(title=title, status=status, code=code, detail=detail.encode(errors="replace").decode())
