"""Questions as a caller would send them, in process or to a running server."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import httpx2
import numpy as np
from pydantic import SecretStr
from rich.console import Console
from rich.progress import track

from vantage3d import Grounder
from vantage3d.errors import Unavailable
from vantage3d.schemas.answers import Answer
from vantage3d_training.data.tables import CLASSIFIER_SCORE, LabelledScan

Objects = list[dict[str, Any]]
Request = dict[str, Any]
Ask = Callable[[Sequence[Request]], list[Answer]]

_CALLERS = 8


def objects_of(scan: LabelledScan, *, predicted: bool = False) -> Objects:
    """A scan's true boxes, under their true labels or a classifier's. Each one's id is its row."""
    objects = []
    for row, name in enumerate(scan.predicted_names if predicted else scan.names):
        given = {"id": row, "center": scan.table.centers[row].tolist(), "size": scan.table.sizes[row].tolist()}
        if scan.table.yaws[row]:
            given["yaw_deg"] = float(np.degrees(scan.table.yaws[row]))
        if not np.isnan(scan.table.colors[row, 0]):
            given["color"] = scan.table.colors[row].tolist()
        if name:
            given |= {"label": name, "score": CLASSIFIER_SCORE} if predicted else {"label": name}
        objects.append(given)
    return objects


@dataclass(frozen=True)
class InProcess:
    grounder: Grounder
    model: str | None

    def __call__(self, requests: Sequence[Request]) -> list[Answer]:
        """Requests that share one list of objects share a stored scene, which spares checking it each time."""
        scenes: dict[int, str] = {}

        def stored(request: Request) -> Request:
            objects = request.get("objects")
            if objects is None:
                return {**request, "model": self.model}
            if id(objects) not in scenes:
                scenes[id(objects)] = self.grounder.add_scene(objects=objects).scene_id
            return {**request, "objects": None, "scene_id": scenes[id(objects)], "model": self.model}

        return _collected(self.grounder.ground_many(map(stored, requests)), len(requests))


@dataclass(frozen=True)
class OverHttp:
    url: str
    model: str | None
    api_key: SecretStr | None

    def __call__(self, requests: Sequence[Request]) -> list[Answer]:
        headers = {"Authorization": f"Bearer {self.api_key.get_secret_value()}"} if self.api_key else {}
        with (
            httpx2.Client(base_url=self.url, headers=headers, timeout=120) as http,
            ThreadPoolExecutor(_CALLERS) as pool,
        ):
            return _collected(pool.map(partial(self._post, http), requests), len(requests))

    def _post(self, http: httpx2.Client, request: Request) -> Answer:
        try:
            response = http.post("ground", json={**request, "model": self.model})
        except httpx2.TransportError as error:
            raise Unavailable(f"{self.url} does not answer: {error}") from None
        if response.is_error:
            raise Unavailable(f"{self.url} answered {response.status_code}: {response.text[:300]}")
        return Answer.model_validate_json(response.content)


def _collected(answers: Iterable[Answer], count: int) -> list[Answer]:
    console = Console(stderr=True)
    return list(track(answers, "asking", count, console=console, transient=True, disable=not console.is_terminal))
