"""Chat completions from any OpenAI-compatible server, whose dialects differ in the options that they take."""

import asyncio
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
from pydantic import BaseModel, Field, ValidationError

from vantage3d.settings import Settings, variable

_LONGEST_REPLY = 256 * 1024
_LONGEST_PAUSE_S = 300
_THOUGHTS = re.compile(r"(?s)\A.*</think(?:ing)?>|<think(?:ing)?>.*")
_LIMITS = ("max_tokens", "max_completion_tokens")


class ChatFailed(Exception):
    """Its message names the cause, and quotes nothing from the server."""


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class Chat:
    """It learns the server's dialect from its refusals. Used on one event loop."""

    def __init__(self, settings: Settings) -> None:
        base = httpx2.URL(str(settings.llm_url))
        self._url = base.copy_with(path=base.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")
        self._model = settings.llm_model
        self._timeout_s = settings.llm_timeout_s
        headers = {}
        if settings.llm_api_key is not None:
            key = settings.llm_api_key.get_secret_value().strip().encode()
            headers = {b"api-key": key} if "api-version" in base.params else {b"Authorization": b"Bearer " + key}
        self._http = httpx2.AsyncClient(headers=headers, timeout=None)
        self._refused: set[str] = set()
        self._thinks = False
        self._paused_until = 0.0

    async def aclose(self) -> None:
        await self._http.aclose()

    async def complete(self, messages: Sequence[Mapping[str, str]], seed: int, most_tokens: int) -> str:
        try:
            async with asyncio.timeout(self._timeout_s):
                while (reply := await self._attempt(messages, self._options(seed, most_tokens))) is None:
                    pass
        except TimeoutError:
            raise ChatFailed(f"it took more than {variable('llm_timeout_s')}") from None
        except (httpx2.HTTPError, OSError) as error:
            raise ChatFailed(type(error).__name__) from None
        return reply

    def _options(self, seed: int, most_tokens: int) -> dict[str, Any]:
        """Thoughts count as tokens, so a model that thinks gets no limit, and is asked not to."""
        limit = next((name for name in _LIMITS if name not in self._refused), _LIMITS[0])
        options = {"temperature": 0.7, "seed": seed} | (
            {"reasoning_effort": "none"} if self._thinks else {limit: most_tokens}
        )
        return {name: value for name, value in options.items() if name not in self._refused}

    async def _attempt(self, messages: Sequence[Mapping[str, str]], options: dict[str, Any]) -> str | None:
        """`None` where it has learned something, with which another attempt may succeed."""
        pause_s = self._paused_until - time.monotonic()
        if pause_s > self._timeout_s:
            raise ChatFailed("it asked for a pause, by Retry-After")
        await asyncio.sleep(max(0, pause_s))
        response, body = await self._post({"model": self._model, "messages": messages, **options})
        if response.status_code in (400, 422) and (named := _first_named(options, body)):
            self._refused.add(named)
            return None
        if response.status_code in (429, 503) and (pause_s := _retry_after(response)):
            self._paused_until = time.monotonic() + min(pause_s, _LONGEST_PAUSE_S)
            return None
        if not response.is_success:
            raise ChatFailed(f"HTTP {response.status_code}")
        try:
            choice = _Completion.model_validate_json(body).choices[0]
        except ValidationError:
            raise ChatFailed("its reply is no chat completion") from None
        text = _THOUGHTS.sub("", choice.message.content or "").strip()
        if not text and not options.keys().isdisjoint(_LIMITS):
            self._thinks = True
            return None
        return text

    async def _post(self, request: dict[str, Any]) -> tuple[httpx2.Response, bytes]:
        body = b""
        async with self._http.stream("POST", self._url, json=request) as response:
            async for chunk in response.aiter_bytes():
                if len(body := body + chunk) > _LONGEST_REPLY:
                    raise ChatFailed("its reply is too long")
        return response, body


def _first_named(options: Mapping[str, Any], refusal: bytes) -> str | None:
    """A refusal may go on to name the option that should take its place."""
    match = re.search("|".join(options).encode(), refusal) if options else None
    return match and match[0].decode()


def _retry_after(response: httpx2.Response) -> float:
    asked = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.1, float(asked))
    with suppress(ValueError):
        return max(0.1, float(parsedate_to_datetime(asked).timestamp()) - time.time())
    return 0
