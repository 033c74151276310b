import asyncio
import dataclasses
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import httpx2
import numpy as np
import pytest

import vantage3d_client as api
from tests.support.processes import free_port, wait_until
from vantage3d.clouds import read_cloud


@pytest.fixture
def client(server):
    with api.Client(server.url) as connected:
        yield connected


def test_paths_arrays_and_objects_give_typed_answers_with_every_field(client, server, scan, rows, objects):
    scene = client.upload(scan)
    answer = scene.ground("the bed", top_k=2)
    expected = server.grounder.ground(scene.scene_id, "the bed", top_k=2).model_dump(exclude={"timing_ms"})
    assert dataclasses.asdict(answer) == {**expected, "timing_ms": answer.timing_ms}
    assert client.ground(str(scan), "the bed").box == answer.box
    assert client.scene(scene.scene_id).objects == scene.objects
    assert len(read_cloud(scene.points(answer.object_id)).points) > 0
    objects[0]["center"] = np.zeros(3, np.float32)
    assert client.ground(rows, "the bed", objects=objects, up=np.array([0, 0, 1]), units="m").object_id == 7
    assert client.models().default == answer.model.name


def test_the_async_client_does_the_same(server, objects):
    async def use():
        async with api.AsyncClient(server.url) as client:
            scene = await client.upload(objects)
            server.grounder.delete_scene(scene.scene_id)
            answers = await asyncio.gather(scene.ground("the bed"), client.ground(objects, "the desk"))
            await scene.delete()
            with pytest.raises(api.NotFound):
                await client.scene(scene.scene_id)
        return [answer.object_id for answer in answers]

    assert asyncio.run(use()) == [7, "desk"]


def test_a_lost_scene_is_sent_again_as_it_first_was_but_a_deleted_one_is_not(client, server, objects):
    scene = client.upload(objects)
    lost = scene.scene_id
    server.grounder.delete_scene(lost)
    objects[3]["id"] = "changed since"
    assert (scene.ground("the bed").object_id, scene.scene_id != lost) == (7, True)
    scene.delete()
    with pytest.raises(api.NotFound):
        scene.ground("the bed")


def test_a_file_that_has_changed_is_not_sent_in_place_of_the_lost_scene(client, server, scan, tmp_path):
    path = shutil.copy(scan, tmp_path / scan.name)
    scene = client.upload(path)
    server.grounder.delete_scene(scene.scene_id)
    path.write_bytes(b"another room")
    with pytest.raises(api.VantageError, match="has changed"):
        scene.ground("the bed")


def test_errors_are_typed(start, objects, hold):
    server = start(api_key="sesame", max_objects=5)
    with api.Client(server.url) as stranger, pytest.raises(api.Unauthorized):
        stranger.models()
    with api.Client(server.url, api_key="sesame", timeout=1) as client:
        with pytest.raises(api.InvalidInput, match="`units`") as caught:
            client.ground(objects, "the bed", units="furlong")
        assert (caught.value.status, caught.value.code, bool(caught.value.request_id)) == (422, "invalid_input", True)
        with pytest.raises(api.TooLarge):
            client.upload(objects * 2)
        held = hold(server.grounder)
        with pytest.raises(api.TimedOut):
            client.ground(objects, "the bed")
        held.release.set()
    with api.Client(f"http://127.0.0.1:{free_port()}", retries=1) as lost, pytest.raises(api.ConnectionFailed):
        lost.models()


def test_a_429_is_retried_no_sooner_than_the_server_asks(start, objects, hold):
    server, sent = start(max_queue=1), []
    held = hold(server.grounder)

    class Watching(httpx2.HTTPTransport):
        def handle_request(self, request):
            sent.append(time.monotonic())
            response = super().handle_request(request)
            held.release.set()
            return response

    with ThreadPoolExecutor(1) as pool, api.Client(server.url, transport=Watching()) as client:
        pool.submit(server.http.post, "/ground", json={"objects": objects, "utterance": "the desk"})
        wait_until(lambda: held.batches)
        assert client.ground(objects, "the bed").object_id == 7
    assert sent[1] - sent[0] >= 1


def test_the_client_needs_neither_the_server_package_nor_numpy():
    check = "import sys, vantage3d_client; sys.exit(bool({'vantage3d', 'numpy', 'pydantic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_date_in_retry_after_is_waited_for():
    sent = []

    def respond(request):
        sent.append(time.time())
        return httpx2.Response(503, headers={"retry-after": formatdate(sent[0] + 2, usegmt=True)})

    with api.Client(transport=httpx2.MockTransport(respond), retries=1) as client, pytest.raises(api.Unavailable):
        client.models()
    assert sent[1] >= int(sent[0] + 2)
