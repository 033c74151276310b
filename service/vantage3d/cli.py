"""The `vantage3d` command. Heavy imports wait until a command runs, so that `--help` is quick."""

import inspect
import io
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

import typer
from pydantic import HttpUrl, SecretStr

from vantage3d import __version__
from vantage3d.demo import DEMO, DEMO_ROOM
from vantage3d.errors import InvalidInput, Unavailable, VantageError
from vantage3d.malloc import calm_collector
from vantage3d.schemas.typed import typed_value
from vantage3d.settings import Settings, variable

if TYPE_CHECKING:
    from vantage3d.scene.scene import Scene
    from vantage3d.schemas.answers import Answer

_OFFLINE = {
    "prepare": "Turn a released data set into training data.",
    "synthesize": "Generate rooms or viewpoint supervision.",
    "train": "Train a model.",
    "evaluate": "Measure a model store on the benchmarks.",
    "export": "Write a trained model to a model store.",
}
_TRAIN_EXTRA = ("torch", "transformers", "onnx", "onnxscript", "jaxtyping", "tensorboard")

app = typer.Typer(
    help="3D visual grounding: from a room scan and a sentence to a box and the speaker's viewpoint.",
    epilog='Examples:\n\nvantage3d ground demo "the chair closest to the desk"\n\nvantage3d serve --port 8000',
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    pass


@app.command(
    epilog="\n\n".join(
        [
            "Examples:",
            'vantage3d ground room.ply "facing the window, the chair on the left"',
            'vantage3d ground demo "the bed" "the chair closest to the desk" --image answers.png',
            'vantage3d ground boxes.json "the cup on my left" --up y --position 0,1.5,0 --direction 0,0,-1 --json',
        ]
    )
)
def ground(
    scan: Annotated[
        str, typer.Argument(help=f"A scan; RoomPlan, Quest or ROS JSON; a JSON list of objects; or `{DEMO}`.")
    ],
    utterances: Annotated[list[str], typer.Argument(help="One or more English sentences, each in quotes.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the body of POST /ground, a line each.")] = False,
    image: Annotated[Path | None, typer.Option(help="Draw the room and the answer to this .png or .jpg.")] = None,
    all_objects: Annotated[bool, typer.Option("--all-objects", help="Draw every object, with its name.")] = False,
    export: Annotated[Path | None, typer.Option(help="Write the answer as a .glb or .ply in the scan's frame.")] = None,
    objects: Annotated[
        Path | None, typer.Option(help="Your own detections in the scan, or a platform's, as JSON.")
    ] = None,
    edits: Annotated[Path | None, typer.Option(help="JSON with `add`, `update` and `remove`, applied first.")] = None,
    up: Annotated[str | None, typer.Option(help="auto, x, y, z, -x, -y, -z, or a vector X,Y,Z.")] = None,
    units: Annotated[str | None, typer.Option(help="auto, m, cm, mm, ft, in, or the metres in one unit.")] = None,
    handedness: Annotated[
        Literal["right", "left"] | None, typer.Option(help="left for Unity's or Unreal's own coordinates; never a GLB.")
    ] = None,
    position: Annotated[str | None, typer.Option(help="Where the speaker stands: X,Y,Z.")] = None,
    direction: Annotated[str | None, typer.Option(help="Where the speaker looks: X,Y,Z.")] = None,
    viewpoint: Annotated[str | None, typer.Option(help="Both, as the JSON of the API's `viewpoint`.")] = None,
    model: Annotated[str | None, typer.Option(help="As shipped: ensemble (default), viewrefer or vppnet.")] = None,
    top_k: Annotated[int | None, typer.Option(help="How many candidates; 5 by default.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="An id that is not the answer. May be repeated.")] = None,
    model_store: Annotated[Path | None, typer.Option(help="A folder of models, in place of the shipped ones.")] = None,
    device: Annotated[Literal["auto", "cpu", "cuda"] | None, typer.Option(help="Where the models run.")] = None,
) -> None:
    """Find the object that a sentence means, with no server."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, on cores that ours need
    calm_collector()
    if viewpoint is not None and (position or direction):
        raise InvalidInput("Give --viewpoint, or --position and --direction, not both.")
    if all_objects and not image:
        raise InvalidInput("--all-objects is for a picture: give --image too.")
    pose = {name: _flag(text) for name, text in (("position", position), ("direction", direction)) if text}
    scene: dict[str, Any] = {"up": _flag(up), "units": _flag(units), "handedness": handedness, **_scene(scan, objects)}
    question: dict[str, Any] = {
        "viewpoint": pose or _flag(viewpoint),
        "model": model,
        "top_k": top_k,
        "exclude": exclude,
    }
    changes = _edits(edits) if edits else None
    _check_outputs(image, export, len(utterances), [Path(given) for given in (scan, objects, edits) if given])

    from vantage3d import terminal
    from vantage3d.language.words import check_utterance

    check_utterance(utterances[0])
    with terminal.progress("Loading the models"):
        from vantage3d.grounder import Grounder

        grounder = Grounder(model_store=model_store, device=device, waits=False)
    calm_collector()  # what it has frozen is not searched when the program ends either
    with grounder:
        with terminal.progress(f"Reading {scan} and finding its objects"):
            stored = grounder.add_scene(**scene)
            if changes is not None:
                stored = grounder.edit_scene(stored, **changes)
        kept = grounder.scenes.get(stored.scene_id).scene
        question["scene_id"] = stored.scene_id
        first = grounder.ground(None, utterances[0], **question)
        answers = [first, *grounder.ground_many({**question, "utterance": text} for text in utterances[1:])]
        if not (edits or kept.points):  # as POST /ground answers
            answers = [answer.model_copy(update={"scene_id": None}) for answer in answers]
        if as_json:
            sys.stdout.buffer.write("".join(answer.model_dump_json() + "\n" for answer in answers).encode())
        else:
            print("\n\n".join(map(terminal.describe, answers)))
        if image or export:
            with terminal.progress("Drawing"):
                _save_outputs(image, export, kept, answers, all_objects)


def _check_outputs(image: Path | None, export: Path | None, answers: int, inputs: list[Path]) -> None:
    if image or export:
        from vantage3d.pictures import files
    if image:
        files.check_output(image, files.IMAGES, inputs)
        files.check_rows(answers)
    if export:
        files.check_output(export, files.OVERLAYS, inputs)


def _save_outputs(
    image: Path | None, export: Path | None, scene: "Scene", answers: "list[Answer]", names_all: bool
) -> None:
    from vantage3d.pictures import files

    if image:
        files.save_image(image, scene, answers, names_all=names_all)
    if export:
        files.save_overlay(export, answers)


def _scene(scan: str, objects: Path | None) -> dict[str, Any]:
    from vantage3d.captures import read_json_file

    return {"point_cloud": DEMO_ROOM if scan == DEMO else scan, "objects": objects and read_json_file(objects)}


def _edits(path: Path) -> dict[str, Any]:
    from vantage3d.captures import read_json_file

    edits = read_json_file(path)
    if not isinstance(edits, dict) or not edits.keys() <= {"add", "update", "remove"}:
        raise InvalidInput(f'{path} should be like {{"update": [{{"id": 3, "label": "stool"}}], "remove": [5]}}.')
    return edits


def _flag(text: str | None) -> Any:
    return None if text is None else typed_value(text)


@app.command(epilog="Example:\n\nvantage3d mcp --url http://localhost:8000")
def mcp(
    url: Annotated[str | None, typer.Option(help=f"A running server, with any key in {variable('api_key')}.")] = None,
    model_store: Annotated[Path | None, typer.Option(help="A folder of models, in place of the shipped ones.")] = None,
) -> None:
    """Give an agent tools to ground sentences, by the Model Context Protocol on stdio."""
    if find_spec("mcp") is None:
        raise Unavailable('`mcp` needs the mcp extra. In the checkout: pip install ".[mcp]"')
    if url and model_store:
        raise InvalidInput("A running server has its own models, so --model-store cannot go with --url.")
    from vantage3d.agent import backends, tools

    key = Settings.load().api_key
    backend = backends.Remote(url, key.get_secret_value() if key else None) if url else backends.InProcess(model_store)
    tools.create_server(backend).run()


def serve(**given: Any) -> None:
    """Run the HTTP service. Each flag is also the variable named beside it."""
    settings = Settings.load(**given)
    from vantage3d.api.app import create_app
    from vantage3d.server import startup

    startup.serve(settings, create_app)


def _setting_flag(name: str) -> inspect.Parameter:
    """The flag is `None` unless it is given, which leaves variables and defaults to `Settings`."""
    field = Settings.model_fields[name]
    kind: Any = str if field.annotation in (SecretStr | None, HttpUrl | None) else field.annotation
    default = False if field.default is None else str(field.default)
    option = typer.Option(help=f"{field.description} ({variable(name)})", show_default=default)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )


def _forward(context: typer.Context) -> None:
    if not all(map(find_spec, _TRAIN_EXTRA)):
        raise Unavailable(f'`{context.info_name}` needs the train extra. In the checkout: pip install ".[train]"')
    from vantage3d_training.commands import app as offline

    arguments = [str(context.info_name), *context.args]
    is_bare_group = not context.args and context.info_name in {group.name for group in offline.registered_groups}
    raise typer.Exit(offline(arguments + ["--help"] * is_bare_group, prog_name="vantage3d", standalone_mode=False) or 0)


serve.__signature__ = inspect.Signature(list(map(_setting_flag, Settings.model_fields)))  # type: ignore[attr-defined]
app.command(epilog="Example:\n\nvantage3d serve --host 0.0.0.0 --redis-url redis://localhost:6379/0")(serve)
for _name, _summary in _OFFLINE.items():
    app.command(
        _name,
        help=_summary,
        rich_help_panel="Offline commands (the train extra)",
        add_help_option=False,
        context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    )(_forward)


def main() -> None:
    """An error is one line. The exit code is 2 for bad input, and 1 for any other failure."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal's encoding may lack a label's letters
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="vantage3d", standalone_mode=False) or 0)
    except typer.TyperException as error:
        _fail(f"{error.format_message().rstrip('.')} (see --help).", error.exit_code)
    except VantageError as error:
        _fail(str(error), 2 if isinstance(error, InvalidInput) else 1)


def _fail(message: str, code: int) -> NoReturn:
    from vantage3d.terminal import printable

    print("error:", *printable(message).split(), file=sys.stderr)
    sys.exit(code)
