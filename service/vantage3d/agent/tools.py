"""The tools. Their docstrings and parameters' descriptions are what a model reads."""

import inspect
import json
import threading
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import BaseModel, Field

import vantage3d_client
from vantage3d import __version__
from vantage3d.agent import results
from vantage3d.agent.backends import Backend
from vantage3d.demo import DEMO, DEMO_ROOM
from vantage3d.errors import InvalidInput, VantageError
from vantage3d.schemas.values import SCENE_ID

_INSTRUCTIONS = (
    "Finds the object that a person means in a 3D scan of a room. Pass their own words to `ground`, and read `status`"
    " before you act. Coordinates are in the scan's own frame and units."
)
_SUFFIXES = ".ply .pcd .las .laz .e57 .glb .obj .npy .xyz .xyzn .xyzrgb .pts .csv .tsv .txt .asc .json"
"""An error quotes a line of the file, so other files are not opened at all."""

Vector = Annotated[list[float], Field(min_length=3, max_length=3)]
Id = int | str
SceneName = Annotated[
    str,
    Field(description="A `scene_id` from another tool, the absolute path of a scan, or `demo` for a sample bedroom."),
]


class Viewpoint(BaseModel, extra="forbid"):
    position: Vector
    direction: Vector = Field(description="Where they look. Not vertical.")


class NewObject(BaseModel, extra="forbid"):
    label: str = Field(description="An English noun, with any adjectives: `red mug`.")
    center: Vector
    size: Vector = Field(description="Full lengths along x, y and z. All zero if unknown.")
    yaw_deg: float | None = None
    room: str | None = None
    id: Id | None = None


class Update(BaseModel, extra="forbid"):
    id: Id
    label: str | None = None
    center: Vector | None = None
    size: Vector | None = None
    yaw_deg: float | None = None
    room: str | None = None


class Tools:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._opened: dict[Path, tuple[object, str]] = {}
        """Each file's size and time when it was opened, and its scene."""

    def open_scene(
        self,
        scene: Annotated[str, Field(description="The absolute path of a file, or `demo` for a sample bedroom.")],
        up: Literal["x", "y", "z", "-x", "-y", "-z"] | None = None,
        units: Literal["m", "cm", "mm", "ft", "in"] | float | None = None,
        handedness: Annotated[Literal["right", "left"] | None, Field(description="`left` for Unity or Unreal.")] = None,
    ) -> dict[str, Any]:
        """Read a room, and get its `scene_id` and a count of its objects by label.

        Reads point clouds and meshes (PLY, PCD, LAS, E57, GLB, OBJ, XYZ), JSON from Apple RoomPlan, a Meta Quest or
        ROS, and a JSON list of boxes. A scan takes a few seconds. Leave out `up` and `units` unless an error asks.
        """
        options = {"up": up, "units": units, "handedness": handedness}
        scene_id = self._open(_path_of(scene), options) if any(options.values()) else self._id_of(scene)
        return results.scene_summary(scene_id, self._backend.scene(scene_id))

    def list_objects(
        self,
        scene: SceneName,
        label: Annotated[str, Field(description="Only objects whose label contains this text.")] = "",
        offset: Annotated[int, Field(ge=0, description="The `next_offset` of the page before.")] = 0,
    ) -> dict[str, Any]:
        """List a scene's objects with their ids and boxes, 40 at a time.

        Use it for an inventory, or to see why something was not found. To find what a person means, use `ground`.
        A `confidence` under 0.5 is a doubtful detection.
        """
        found = self._backend.scene(self._id_of(scene))
        return results.object_page(found, [one for one in found.objects if label.lower() in one.label.lower()], offset)

    def edit_scene(
        self,
        scene: SceneName,
        add: list[NewObject] | None = None,
        update: Annotated[list[Update] | None, Field(description="Each has an `id` and what changes.")] = None,
        remove: Annotated[list[Id] | None, Field(description="Ids.")] = None,
    ) -> dict[str, Any]:
        """Rename, move, add or remove objects: when the user corrects you, or when something has moved.

        Returns a NEW `scene_id`: use it from now on. The old one and the file stay as they were. Ids are kept.
        """
        changes = {
            name: [each.model_dump() for each in given] for name, given in (("add", add), ("update", update)) if given
        }
        edited = self._backend.edit(self._id_of(scene), **changes, remove=remove)
        added = edited.objects[len(edited.objects) - len(add or ()) :]
        return results.scene_summary(edited.scene_id, edited) | {"added_ids": [one.id for one in added]}

    def ground(
        self,
        scene: SceneName,
        utterance: Annotated[str, Field(description="One request in English, as the person said it.")],
        viewpoint: Annotated[Viewpoint | None, Field(description="The speaker's pose, for `me` and `my left`.")] = None,
        exclude: Annotated[
            list[Id] | None, Field(description="Ids that were turned down: `no, the other one`.")
        ] = None,
    ) -> dict[str, Any]:
        """Find the object, or the objects, that a sentence means, and get their place.

        It understands descriptions ("facing the window, the chair on the left"), commands ("put the cup in the sink"),
        needs ("something to sit on") and sets ("all the lamps"). Then, by `status`:
        - `found`: act on `matches`. A command's destination is in `mentions`; with no ids, the room has none.
        - `ambiguous`: do not guess. Ask the user `message`, then send the chosen match's `description`.
        - `not_found`: tell the user `message`. If they say that it is there, correct the scene with `edit_scene`.
        - `needs_viewpoint`: call again with `viewpoint`, or say where they are: "standing at the door, ...".
        """
        scene_id = self._id_of(scene)
        pose = viewpoint and viewpoint.model_dump()
        return results.short_answer(
            scene_id, self._backend.ground(scene_id, utterance, viewpoint=pose, exclude=exclude)
        )

    def _id_of(self, scene: str) -> str:
        """A file is read again only when it has changed."""
        if SCENE_ID.fullmatch(scene):
            return scene
        path = _path_of(scene)
        stamp, scene_id = self._opened.get(path, (None, ""))
        return scene_id if stamp == _stamp(path) else self._open(path, {})

    def _open(self, path: Path, options: dict[str, Any]) -> str:
        stamp = _stamp(path)
        scene_id: str = self._backend.open(path, **options).scene_id
        self._opened[path] = stamp, scene_id
        return scene_id


def _path_of(scene: str) -> Path:
    path = DEMO_ROOM if scene == DEMO else Path(scene).expanduser().absolute()
    if path.suffix.lower() not in _SUFFIXES.split():
        raise InvalidInput(
            f"`scene` should be a scene_id, `demo`, or the path of a file that ends in one of {_SUFFIXES}"
        )
    return path


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None
    return status.st_size, status.st_mtime_ns


def create_server(backend: Backend) -> MCPServer:
    server = MCPServer("vantage3d", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    tools, turn = Tools(backend), threading.Lock()
    for tool in tools.open_scene, tools.list_objects, tools.edit_scene, tools.ground:
        hints = ToolAnnotations(read_only_hint=tool != tools.edit_scene, destructive_hint=False, open_world_hint=False)
        server.add_tool(
            _served(tool, turn), description=inspect.getdoc(tool), annotations=hints, structured_output=False
        )
    return server


def _served(tool: Callable[..., dict[str, Any]], turn: threading.Lock) -> Callable[..., CallToolResult]:
    """One call at a time, with its result as JSON with no spaces, and a refusal as words that the model sees."""

    @wraps(tool)
    def served(**arguments: Any) -> CallToolResult:
        try:
            with turn:
                result = tool(**arguments)
        except (VantageError, vantage3d_client.VantageError) as error:
            raise ToolError(str(error)) from None
        text = json.dumps(result, separators=(",", ":"), ensure_ascii=False)
        return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=result)

    return served
