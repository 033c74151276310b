"""Where the tools' work is done: in this process, or by a running server. Both give values with the API's fields."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from cachetools import LRUCache

from vantage3d_client import Client, Scene

if TYPE_CHECKING:
    from vantage3d.grounder import Grounder

_A_MONTH_S = 30 * 86_400
_REMEMBERED_SCENES = 256


class Backend(Protocol):
    def open(self, path: Path, **fields: Any) -> Any: ...

    def scene(self, scene_id: str) -> Any: ...

    def edit(self, scene_id: str, **fields: Any) -> Any: ...

    def ground(self, scene_id: str, utterance: str, **fields: Any) -> Any: ...


class InProcess:
    """A conversation may pause for days, so its scenes do not expire after the usual hour."""

    def __init__(self, model_store: Path | None) -> None:
        self._model_store = model_store

    @cached_property
    def _grounder(self) -> "Grounder":
        """Loaded at the first call, since a client gives a server little time to start."""
        from vantage3d.grounder import Grounder

        return Grounder(model_store=self._model_store, scene_ttl_s=_A_MONTH_S)

    def open(self, path: Path, **fields: Any) -> Any:
        return self._grounder.add_scene(path, **fields)

    def scene(self, scene_id: str) -> Any:
        return self._grounder.scene(scene_id)

    def edit(self, scene_id: str, **fields: Any) -> Any:
        return self._grounder.edit_scene(scene_id, **fields)

    def ground(self, scene_id: str, utterance: str, **fields: Any) -> Any:
        return self._grounder.ground(None, utterance, scene_id=scene_id, **fields)


class Remote:
    """A scene that the server has lost is sent again, and still answers to the id that the agent knows."""

    def __init__(self, url: str, api_key: str | None) -> None:
        self._client = Client(url, api_key=api_key)
        self._scenes = LRUCache[str, Scene](_REMEMBERED_SCENES)

    def open(self, path: Path, **fields: Any) -> Any:
        return self._kept(self._client.upload(path, **fields))

    def scene(self, scene_id: str) -> Scene:
        return self._scenes.get(scene_id) or self._client.scene(scene_id)

    def edit(self, scene_id: str, **fields: Any) -> Any:
        return self._kept(self.scene(scene_id).edit(**fields))

    def ground(self, scene_id: str, utterance: str, **fields: Any) -> Any:
        return self.scene(scene_id).ground(utterance, **fields)

    def _kept(self, scene: Scene) -> Scene:
        self._scenes[scene.scene_id] = scene
        return scene
