"""`vantage3d`, as a process where that matters and in this one elsewhere."""

import contextlib
import json
import os
import pty
import shutil
import signal
import socket
import subprocess
import sys

import httpx2
import pytest
from PIL import Image

from tests.support import processes
from tests.support.captures import Lounge
from vantage3d import Settings, cli, loading


@pytest.fixture
def run(monkeypatch, capfd):
    def invoke(*arguments):
        monkeypatch.setattr(sys, "argv", ["vantage3d", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capfd.readouterr()

    return invoke


def test_ground_prints_the_routes_body_alone_and_imports_no_torch(grounder, scan):
    script = "import sys, vantage3d.cli\ntry: vantage3d.cli.main()\nfinally: assert 'torch' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", script, "ground", scan, "the bed", "--json"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    printed, expected = json.loads(done.stdout), grounder.ground(scan, "the bed").model_dump(mode="json")
    assert printed.keys() == expected.keys()
    assert printed["box"]["center"] == pytest.approx(expected["box"]["center"], abs=1e-3)


def test_the_demo_room_answers_several_utterances_in_a_few_lines(run):
    code, out, _ = run("ground", "demo", "the bed", "the [red]piano")
    assert code == 0 and len(out.splitlines()) <= 12
    assert '"the bed"\n  object  ' in out and '"the [red]piano"' in out


def test_a_picture_has_a_row_for_each_utterance_and_an_export_never_replaces_the_scan(run, tmp_path, objects, scan):
    (tmp_path / "boxes.json").write_text(json.dumps(objects))
    outputs = "--image", tmp_path / "rows.PNG", "--export", tmp_path / "boxes.glb", "--json"
    code, out, err = run("ground", tmp_path / "boxes.json", "the bed", "the desk", *outputs)
    assert (code, err, [json.loads(line)["scene_id"] for line in out.splitlines()]) == (0, "", [None, None])
    assert Image.open(tmp_path / "rows.PNG").height > 2 * 720
    assert (tmp_path / "boxes.glb").read_bytes().startswith(b"glTF")
    room = shutil.copy(scan, tmp_path / "room.ply")
    code, _, err = run("ground", room, "the bed", "--export", tmp_path / ".." / tmp_path.name / "room.ply")
    assert (code, room.read_bytes()) == (2, scan.read_bytes()) and "is the input" in err


def test_progress_goes_to_stderr_if_that_is_a_terminal(tmp_path, objects):
    (tmp_path / "[b].json").write_text(json.dumps(objects))
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "vantage3d", "ground", "[b].json", "the bed", "--json"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=terminal, env={"TERM": "xterm"}
    ) as child:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError), os.fdopen(screen, "rb", buffering=0) as stream:
            while chunk := stream.read(4096):
                shown += chunk
        assert json.loads(child.stdout.read())["object_id"] == 7
    assert b"Reading [b].json" in shown


def test_every_convention_is_a_flag(run, tmp_path, objects):
    for one in objects:
        one["center"], one["size"] = ([100 * x, 100 * z, 100 * y] for x, y, z in (one["center"], one["size"]))
    (tmp_path / "boxes.json").write_text(json.dumps(objects), encoding="utf-8-sig")
    flags = "--up 0,1,0 --units cm --handedness left --position -50,150,0 --direction 0,0,-1 --top-k 2 --json"
    code, out, _ = run("ground", tmp_path / "boxes.json", "the bed", *flags.split())
    answer = json.loads(out)
    assert (code, answer["object_id"], len(answer["candidates"])) == (0, 7, 2)
    assert answer["frame"] == {"up": [0, 1, 0], "metres_per_unit": 0.01, "scale": "given", "handedness": "left"}
    assert (answer["viewpoint"]["source"], answer["viewpoint"]["position"]) == ("given", [-50, 150, 0])


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("ground nowhere.ply bed", 2, "nowhere.ply"),
        ("ground demo bed --up sideways", 2, "`up`"),
        ("ground demo bed --position 1,2,3", 2, "`viewpoint.direction`"),
        ("ground demo", 2, "utterances"),
        ("ground demo bed --imgae out.png", 2, "--image"),
        ("ground demo bed --image out.gif", 2, ".png"),
        ("ground demo bed --export nowhere/out.glb", 2, "no folder nowhere"),
        (f"ground demo --image out.png {'bed ' * 51}", 2, "at most 50"),
        ("evaluate nr3d --data . --every 0", 2, "--every"),
        ("ground demo bed --model-store nowhere", 1, "nowhere"),
        ("serve --llm-url http://localhost/v1", 2, "VANTAGE3D_LLM_MODEL"),
        ("serve --llm-model small", 2, "VANTAGE3D_LLM_URL"),
        ("serve --max-queue 0", 2, "VANTAGE3D_MAX_QUEUE"),
    ],
)
def test_an_error_is_one_line_with_an_exit_code(run, arguments, code, words):
    status, out, err = run(*arguments.split())
    assert (status, out, err.count("\n")) == (code, "", 1)
    assert words in err


def test_cuda_without_a_gpu_stops_with_the_reason_and_auto_says_what_it_chose(run, caplog):
    caplog.set_level("INFO")
    chosen = loading.LoadedModels.load(Settings(device="auto")).device
    assert [message.startswith("Device auto chose") for message in caplog.messages] == [True]
    if chosen == "cuda":
        pytest.skip("this machine has a GPU")
    code, _, err = run("ground", "demo", "bed", "--device", "cuda")
    assert code == 1 and "CUDA does not work: " in err


def test_offline_commands_are_forwarded_or_say_how_to_install_them(run, monkeypatch):
    code, out, _ = run("export", "--help")
    assert code == 0 and "--to" in out
    monkeypatch.setattr(cli, "find_spec", lambda name: None)
    code, _, err = run("train", "--anything")
    assert (code, err.count("\n")) == (1, 1) and '".[train]"' in err


def test_help_loads_no_heavy_library():
    check = "import sys, vantage3d.cli; sys.exit(bool({'numpy', 'onnxruntime', 'fastapi', 'torch'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_flag_wins_over_its_variable_and_an_empty_variable_is_unset(monkeypatch):
    monkeypatch.setenv("VANTAGE3D_PORT", "1")
    monkeypatch.setenv("VANTAGE3D_MAX_QUEUE", "2")
    monkeypatch.setenv("VANTAGE3D_REDIS_URL", "")
    settings = Settings.load(port=3, max_queue=None)
    assert (settings.host, settings.port, settings.max_queue, settings.redis_url) == ("127.0.0.1", 3, 2, None)


def test_sigterm_finishes_what_was_accepted_and_the_log_holds_no_secret(rows, objects):
    body = json.dumps({"points": rows.tolist(), "objects": objects, "utterance": "the confidential bed"}).encode()
    head = (
        "POST /ground HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer sesame\r\nX-Request-ID: trace-1\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\nExpect: 100-continue\r\n\r\n"
    )
    with (
        processes.vantage3d(api_key="sesame") as server,
        socket.create_connection(("127.0.0.1", server.port)) as caller,
    ):
        httpx2.get(f"{server.url}/scenes/confidential", headers={"authorization": "Bearer sesame"})
        caller.sendall(head.encode())
        assert b"100 Continue" in caller.recv(4096)
        server.process.send_signal(signal.SIGTERM)
        processes.wait_until(lambda: not server.is_listening())
        caller.sendall(body)
        assert caller.makefile("rb").read().startswith(b"HTTP/1.1 200")
        assert server.process.wait(60) == 0
        lines = [json.loads(line) for line in server.log.splitlines()]
        assert {"request_id": "trace-1", "route": "/ground", "status": 200}.items() <= lines[-1].items()
        assert "sesame" not in server.log and "confidential" not in server.log


def test_a_terminal_that_lacks_a_labels_letters_still_gets_the_answer(objects, tmp_path):
    objects[3]["id"] = "\u043a\u0440\u043e\u0432\u0430\u0442\u044c \u5e8a"
    (tmp_path / "boxes.json").write_text(json.dumps(objects, ensure_ascii=False), encoding="utf-16")
    command = [sys.executable, "-m", "vantage3d", "ground", tmp_path / "boxes.json", "the bed"]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"bed (id \\u043a" in done.stdout


def test_edits_are_applied_before_the_question(run, tmp_path):
    (tmp_path / "room.json").write_text(json.dumps(Lounge("roomplan").file))
    (tmp_path / "edits.json").write_text('{"update": [{"id": "east", "label": "drum"}]}')
    code, out, _ = run("ground", tmp_path / "room.json", "the drum", "--edits", tmp_path / "edits.json", "--json")
    assert (code, json.loads(out)["object_id"]) == (0, "east")
