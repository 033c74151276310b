"""HTTP connections that drop a caller who stalls: in a header, in a body, or in reading a response."""

from collections.abc import Callable
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

PATIENCE_S = 10
_CROWDED_PATIENCE_S = 2
_LEAST_BYTES_PER_S = 1024
_CHECK_INTERVAL_S = 1


class ImpatientProtocol(HttpToolsProtocol):
    """Time counts only while the server waits for the caller, who earns it back by moving bytes of a body."""

    def __init__(self, *arguments: Any, is_crowded: Callable[[], bool], **named: Any) -> None:
        """While `is_crowded`, a stalled body keeps others out, and gets less time."""
        super().__init__(*arguments, **named)
        self._is_crowded = is_crowded
        self._is_receiving = True
        self._has_header = False
        self._waited_s = 0.0
        self._unsent = 0
        self._timer = self.loop.call_later(_CHECK_INTERVAL_S, self._check)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._is_receiving = True  # blank lines begin no message, but they stop the keep-alive timer
        super().data_received(data)

    def on_message_begin(self) -> None:
        self._is_receiving = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._has_header = True
        self._waited_s = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._credit(len(body))
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._is_receiving = self._has_header = False
        self._waited_s = 0
        super().on_message_complete()

    def _credit(self, moved: int) -> None:
        self._waited_s = max(0, self._waited_s - moved / _LEAST_BYTES_PER_S)

    def _check(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        self._credit(max(0, self._unsent - unsent))
        self._unsent = unsent
        is_answering = self.cycle is not None and not self.cycle.response_complete and not self.cycle.more_body
        if unsent or (self._is_receiving and not self.flow.read_paused and not is_answering):
            self._waited_s += _CHECK_INTERVAL_S
        if self._waited_s > (_CROWDED_PATIENCE_S if self._has_header and self._is_crowded() else PATIENCE_S):
            self.transport.abort()
        else:
            self._timer = self.loop.call_later(_CHECK_INTERVAL_S, self._check)
