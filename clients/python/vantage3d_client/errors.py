"""Every failure of a call.

VantageError
├── ConnectionFailed
├── TimedOut
└── ApiError
    ├── InvalidInput (400, 422)
    │   ├── TooLarge (413)
    │   └── UnknownFormat (415)
    ├── Unauthorized (401)
    ├── NotFound (404)
    ├── Overloaded (429)
    ├── Unavailable (502, 503)
    └── DeadlineExceeded (504)
"""

import httpx2


class VantageError(Exception):
    """A call failed."""


class ConnectionFailed(VantageError):
    """The server could not be reached, or hung up."""


class TimedOut(VantageError):
    """The client's own timeout passed."""


class ApiError(VantageError):
    """The server refused. `code` is stable; `detail` names the cause."""

    def __init__(self, status: int, code: str, detail: str, request_id: str | None) -> None:
        super().__init__(status, code, detail, request_id)
        self.status, self.code, self.detail, self.request_id = status, code, detail, request_id

    def __str__(self) -> str:
        return f"{self.status} {self.code}: {self.detail}"


class InvalidInput(ApiError):
    """The request cannot be answered as it stands."""


class TooLarge(InvalidInput):
    """The input is past one of the server's limits."""


class UnknownFormat(InvalidInput):
    """The server does not read this kind of file."""


class Unauthorized(ApiError):
    """The API key is missing or wrong, or the server does not answer to this name."""


class NotFound(ApiError):
    """The scene, or the part of it that was asked for, does not exist."""


class Overloaded(ApiError):
    """The server's queue stayed full through every retry."""


class Unavailable(ApiError):
    """The server stayed unable to serve through every retry."""


class DeadlineExceeded(ApiError):
    """The server gave up at its deadline."""


_BY_STATUS: dict[int, type[ApiError]] = {
    400: InvalidInput,
    401: Unauthorized,
    403: Unauthorized,
    404: NotFound,
    413: TooLarge,
    415: UnknownFormat,
    422: InvalidInput,
    429: Overloaded,
    502: Unavailable,
    503: Unavailable,
    504: DeadlineExceeded,
}


def error_of(response: httpx2.Response) -> ApiError:
    """The error that a response tells of, be it the server's own or a proxy's."""
    try:
        problem = response.json()
        code, detail = problem["code"], problem["detail"]
    except (ValueError, KeyError, TypeError):
        code, detail = "http_error", response.reason_phrase
    return error_in(response, response.status_code, code, detail)


def error_in(response: httpx2.Response, status: int, code: str, detail: str) -> ApiError:
    """A problem in a response, which may hold several."""
    return _BY_STATUS.get(status, ApiError)(status, code, detail, response.headers.get("x-request-id"))
