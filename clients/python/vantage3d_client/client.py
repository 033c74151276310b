"""The two clients. They only carry out the steps of `calls`: one blocking, the other awaiting."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import anyio
import httpx2

from vantage3d_client.answers import Answer, Models, SceneInfo
from vantage3d_client.bodies import Body, EditFields, GroundFields, QuestionFields, SceneFields, Source
from vantage3d_client.calls import Call, Calls, Reply, Result, SceneCalls
from vantage3d_client.errors import ApiError

if TYPE_CHECKING:
    from typing import Self, Unpack

_URL = "http://localhost:8000"
_TIMEOUT = httpx2.Timeout(660, connect=5)
"""Just past the server's own deadline for a large scan."""
_RETRIES = 5


def _options(url: str, api_key: str | None, timeout: float | httpx2.Timeout) -> dict[str, Any]:
    headers = {"Authorization": f"Bearer {api_key.strip()}".encode()} if api_key else {}
    return {"base_url": url, "timeout": timeout, "headers": headers}


class Client:
    """Safe to share between threads."""

    def __init__(
        self,
        url: str = _URL,
        *,
        api_key: str | None = None,
        timeout: float | httpx2.Timeout = _TIMEOUT,
        retries: int = _RETRIES,
        transport: httpx2.BaseTransport | None = None,
    ) -> None:
        self._http = httpx2.Client(transport=transport, **_options(url, api_key, timeout))
        self._calls = Calls(retries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def ground(self, scene: Source, utterance: str, **fields: Unpack[GroundFields]) -> Answer:
        """The object that `utterance` means in a scan's path, an array of points or a list of objects."""
        return self._run(self._calls.ground(scene, utterance, fields))

    def ground_batch(
        self, scene: Source, utterances: Iterable[str], **fields: Unpack[GroundFields]
    ) -> list[Answer | ApiError]:
        """An answer for each utterance, in order. One that the server refuses has its error in its place."""
        return self._run(self._calls.ground_batch(scene, utterances, fields))

    def upload(self, scene: Source = None, **fields: Unpack[SceneFields]) -> Scene:
        """Store a scene, to ask many questions about it."""
        body = Body(scene, fields)
        return Scene(self, self._run(self._calls.upload(body)), body)

    def scene(self, scene_id: str) -> Scene:
        """A scene that is already stored."""
        return Scene(self, self._run(self._calls.scene(scene_id)), None)

    def models(self) -> Models:
        return self._run(self._calls.models())

    def _run(self, call: Call[Result]) -> Result:
        step = next(call)
        while True:
            if step.pause_s:
                time.sleep(step.pause_s)
            try:
                with step.opened() as body:
                    reply: Reply = self._http.request(step.method, step.url, **body)
            except httpx2.RequestError as error:
                reply = error
            try:
                step = call.send(reply)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]


class Scene(SceneCalls):
    """A stored scene, from `Client.upload` or `Client.scene`."""

    def __init__(self, client: Client, info: SceneInfo, body: Body | None, *, is_edited: bool = False) -> None:
        super().__init__(client._calls, info, body, is_edited)
        self._client = client

    def ground(self, utterance: str, **fields: Unpack[QuestionFields]) -> Answer:
        return self._client._run(self._ground(utterance, fields))

    def ground_batch(self, utterances: Iterable[str], **fields: Unpack[QuestionFields]) -> list[Answer | ApiError]:
        return self._client._run(self._ground_batch(utterances, fields))

    def edit(self, **fields: Unpack[EditFields]) -> Scene:
        """A new scene, with objects added, updated or removed. This one stays as it is until it is deleted."""
        return Scene(self._client, self._client._run(self._edit(fields)), self._body, is_edited=True)

    def table(self) -> bytes:
        """The objects as a line of `objects/train.jsonl`, to fine-tune on."""
        return self._client._run(self._table())

    def points(self, object_id: int | str | None = None) -> bytes:
        """A binary PLY of the kept points, or of one object's."""
        return self._client._run(self._points(object_id))

    def delete(self) -> None:
        self._client._run(self._delete())


class AsyncClient:
    """`Client`, awaited."""

    def __init__(
        self,
        url: str = _URL,
        *,
        api_key: str | None = None,
        timeout: float | httpx2.Timeout = _TIMEOUT,
        retries: int = _RETRIES,
        transport: httpx2.AsyncBaseTransport | None = None,
    ) -> None:
        self._http = httpx2.AsyncClient(transport=transport, **_options(url, api_key, timeout))
        self._calls = Calls(retries)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._http.aclose()

    async def ground(self, scene: Source, utterance: str, **fields: Unpack[GroundFields]) -> Answer:
        return await self._run(self._calls.ground(scene, utterance, fields))

    async def ground_batch(
        self, scene: Source, utterances: Iterable[str], **fields: Unpack[GroundFields]
    ) -> list[Answer | ApiError]:
        return await self._run(self._calls.ground_batch(scene, utterances, fields))

    async def upload(self, scene: Source = None, **fields: Unpack[SceneFields]) -> AsyncScene:
        body = Body(scene, fields)
        return AsyncScene(self, await self._run(self._calls.upload(body)), body)

    async def scene(self, scene_id: str) -> AsyncScene:
        return AsyncScene(self, await self._run(self._calls.scene(scene_id)), None)

    async def models(self) -> Models:
        return await self._run(self._calls.models())

    async def _run(self, call: Call[Result]) -> Result:
        step = next(call)
        while True:
            if step.pause_s:
                await anyio.sleep(step.pause_s)
            try:
                with step.opened() as body:
                    reply: Reply = await self._http.request(step.method, step.url, **body)
            except httpx2.RequestError as error:
                reply = error
            try:
                step = call.send(reply)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]


class AsyncScene(SceneCalls):
    """`Scene`, awaited."""

    def __init__(self, client: AsyncClient, info: SceneInfo, body: Body | None, *, is_edited: bool = False) -> None:
        super().__init__(client._calls, info, body, is_edited)
        self._client = client

    async def ground(self, utterance: str, **fields: Unpack[QuestionFields]) -> Answer:
        return await self._client._run(self._ground(utterance, fields))

    async def ground_batch(
        self, utterances: Iterable[str], **fields: Unpack[QuestionFields]
    ) -> list[Answer | ApiError]:
        return await self._client._run(self._ground_batch(utterances, fields))

    async def edit(self, **fields: Unpack[EditFields]) -> AsyncScene:
        return AsyncScene(self._client, await self._client._run(self._edit(fields)), self._body, is_edited=True)

    async def table(self) -> bytes:
        return await self._client._run(self._table())

    async def points(self, object_id: int | str | None = None) -> bytes:
        return await self._client._run(self._points(object_id))

    async def delete(self) -> None:
        await self._client._run(self._delete())
