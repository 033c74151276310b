"""Each call, written once and with no I/O: a generator yields steps, and a sync or async client carries them out."""

import contextlib
import random
import time
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2

from vantage3d_client.answers import Answer, Frame, Models, SceneInfo, SceneObject, Structure, decode
from vantage3d_client.bodies import Body, Source
from vantage3d_client.errors import ApiError, ConnectionFailed, NotFound, TimedOut, error_in, error_of

Result = TypeVar("Result")

_RETRIED = {429, 502, 503}
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 8.0
_MOST_UTTERANCES = 1000
_UPLOADS_AGAIN = 4
_TRIES_OF_AN_UPLOAD = 5
"""While Redis is down only one replica has a new upload, and a proxy takes the replicas in turn."""


@dataclass(frozen=True)
class Step:
    """One request, to be sent after a pause."""

    pause_s: float
    method: str
    url: str
    body: Body | None

    def opened(self) -> AbstractContextManager[dict[str, Any]]:
        return nullcontext({}) if self.body is None else self.body.opened()


Reply = httpx2.Response | httpx2.RequestError
Call = Generator[Step, Reply, Result]


class Calls:
    """The API's routes, with retries."""

    def __init__(self, retries: int) -> None:
        self._retries = retries

    def ground(self, source: Source, utterance: str, fields: Mapping[str, Any]) -> Call[Answer]:
        response = yield from self.send("POST", "ground", Body(source, {**fields, "utterance": utterance}))
        return decode(Answer, response.json())

    def ground_batch(
        self, source: Source, utterances: Iterable[str], fields: Mapping[str, Any]
    ) -> Call[list[Answer | ApiError]]:
        said = _listed(utterances)
        answers: list[Answer | ApiError] = []
        for start in range(0, max(1, len(said)), _MOST_UTTERANCES):
            body = Body(source, {**fields, "utterances": said[start : start + _MOST_UTTERANCES]})
            response = yield from self.send("POST", "ground/batch", body)
            answers += [
                error_in(response, each["status"], each["code"], each["detail"])
                if "code" in each
                else decode(Answer, each)
                for each in response.json()["answers"]
            ]
        return answers

    def upload(self, body: Body) -> Call[SceneInfo]:
        return decode(SceneInfo, (yield from self.send("POST", "scenes", body)).json())

    def scene(self, scene_id: str) -> Call[SceneInfo]:
        return decode(SceneInfo, (yield from self.send("GET", _scene_url(scene_id))).json())

    def models(self) -> Call[Models]:
        return decode(Models, (yield from self.send("GET", "models")).json())

    def send(self, method: str, url: str, body: Body | None = None) -> Call[httpx2.Response]:
        pause_s, attempt = 0.0, 0
        while True:
            reply = yield Step(pause_s, method, url, body)
            is_last = attempt >= self._retries
            pause_s = min(_FIRST_PAUSE_S * 2**attempt, _LONGEST_PAUSE_S) * random.uniform(0.5, 1)
            attempt += 1
            if isinstance(reply, httpx2.Response):
                if reply.is_success:
                    return reply
                if is_last or reply.status_code not in _RETRIED:
                    raise error_of(reply)
                pause_s += _retry_after(reply.headers.get("retry-after", ""))
            elif isinstance(reply, httpx2.TimeoutException):
                raise TimedOut(f"{method} {url.partition('/')[0]} timed out ({type(reply).__name__}).") from reply
            elif is_last or not isinstance(reply, httpx2.NetworkError | httpx2.RemoteProtocolError):
                raise ConnectionFailed(f"The server could not be reached: {reply}") from reply


class SceneCalls:
    """A stored scene. One that this client uploaded is sent again, as it stands, when the server has lost it."""

    def __init__(self, calls: Calls, info: SceneInfo, body: Body | None, is_edited: bool) -> None:
        self._calls, self._info, self._body, self._is_edited = calls, info, body, is_edited

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.objects)} objects>"

    @property
    def scene_id(self) -> str:
        return self._info.scene_id

    @property
    def expires_at(self) -> datetime:
        return self._info.expires_at

    @property
    def frame(self) -> Frame:
        return self._info.frame

    @property
    def floors(self) -> list[float]:
        return self._info.floors

    @property
    def objects(self) -> list[SceneObject]:
        return self._info.objects

    @property
    def structure(self) -> list[Structure]:
        return self._info.structure

    def _ground(self, utterance: str, fields: Mapping[str, Any]) -> Call[Answer]:
        return self._renewing(lambda scene_id: self._calls.ground(None, utterance, {**fields, "scene_id": scene_id}))

    def _ground_batch(self, utterances: Iterable[str], fields: Mapping[str, Any]) -> Call[list[Answer | ApiError]]:
        said = _listed(utterances)
        return self._renewing(lambda scene_id: self._calls.ground_batch(None, said, {**fields, "scene_id": scene_id}))

    def _edit(self, fields: Mapping[str, Any]) -> Call[SceneInfo]:
        response = yield from self._send("POST", "/edits", Body(None, fields))
        return decode(SceneInfo, response.json())

    def _table(self) -> Call[bytes]:
        return (yield from self._send("GET", "/table")).content

    def _points(self, object_id: int | str | None) -> Call[bytes]:
        path = "/points" if object_id is None else f"/points?object_id={quote(str(object_id), safe='')}"
        return (yield from self._send("GET", path)).content

    def _delete(self) -> Call[None]:
        with contextlib.suppress(NotFound):
            yield from self._calls.send("DELETE", _scene_url(self.scene_id))
        self._body = None

    def _send(self, method: str, path: str, body: Body | None = None) -> Call[httpx2.Response]:
        return self._renewing(lambda scene_id: self._calls.send(method, _scene_url(scene_id) + path, body))

    def _renewing(self, call: Callable[[str], Call[Result]]) -> Call[Result]:
        for attempt in range(_UPLOADS_AGAIN * _TRIES_OF_AN_UPLOAD):
            scene_id = self.scene_id
            try:
                return (yield from call(scene_id))
            except NotFound as error:
                if error.code != "scene_not_found" or self._body is None:
                    raise
            if attempt % _TRIES_OF_AN_UPLOAD == 0 and scene_id == self.scene_id:  # or another thread has sent it
                body = self._body.as_it_stands(self._info) if self._is_edited else self._body
                self._info = yield from self._calls.upload(body)
        return (yield from call(self.scene_id))


def _listed(utterances: Iterable[str]) -> list[str]:
    if isinstance(utterances, str):
        raise TypeError("`utterances` should be a list of sentences, not one.")
    return list(utterances)


def _retry_after(asked: str) -> float:
    """From seconds, or from a date."""
    if asked.isdecimal():
        return int(asked)
    try:
        return max(0, float(parsedate_to_datetime(asked).timestamp()) - time.time())
    except ValueError:
        return 0


def _scene_url(scene_id: str) -> str:
    return f"scenes/{quote(scene_id, safe='')}"
