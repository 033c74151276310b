"""`vantage3d mcp`, through the SDK's own client."""

import asyncio
import json
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.support.furnished import workroom
from tests.support.manual import blocks


def converse(conversation, *flags, **env):
    """Runs `conversation(call)` on a server that is started as the manual's configuration says."""
    (configuration,) = blocks(Path(__file__).parents[3] / "docs/agents.md", "json")[:1]
    entry = json.loads(configuration)["mcpServers"]["vantage3d"]
    command = Path(sys.executable).with_name(Path(entry["command"]).name)

    async def run():
        async with Client(
            StdioServerParameters(command=str(command), args=[*entry["args"], *flags], env=env)
        ) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                (content,) = result.content
                if result.is_error:
                    return content.text
                assert json.loads(content.text) == result.structured_content
                assert tool != "ground" or len(content.text) < 1100
                return result.structured_content

            call.tools = (await client.list_tools()).tools
            await conversation(call)

    asyncio.run(run())


@pytest.fixture
def room(tmp_path):
    path = tmp_path / "workroom.json"
    path.write_text(json.dumps(workroom()))
    return str(path)


def test_an_agent_asks_asks_back_and_corrects_the_room(room, tmp_path):
    async def conversation(call):
        assert [tool.name for tool in call.tools] == ["open_scene", "list_objects", "edit_scene", "ground"]
        assert all(status in call.tools[-1].description for status in ("found", "ambiguous", "needs_viewpoint"))
        assert (await call("ground", scene="demo", utterance="the bed"))["label"] == "bed"

        opened = await call("open_scene", scene=room)
        assert (opened["labels"]["cup"], opened["objects"]) == (2, len(workroom()))
        unclear = await call("ground", scene=room, utterance="bring me the cup")
        assert (unclear["status"], unclear["scene_id"]) == ("ambiguous", opened["scene_id"])
        rival = unclear["matches"][1]
        assert (await call("ground", scene=room, utterance=rival["description"]))["object_id"] == rival["object_id"]
        other = await call("ground", scene=room, utterance="the cup", exclude=[rival["object_id"]])
        assert (other["status"], other["object_id"]) == ("found", unclear["matches"][0]["object_id"])

        assert "object_id" not in await call("ground", scene=room, utterance="the piano")
        piano = {"label": "piano", "center": [2, 2, 0.6], "size": [1.5, 0.6, 1.2]}
        edited = await call("edit_scene", scene=room, add=[piano], update=[{"id": "saw", "label": "axe"}])
        found = await call("ground", scene=edited["scene_id"], utterance="the piano")
        assert ([found["object_id"]], found["box"]["center"]) == (edited["added_ids"], piano["center"])
        assert (await call("list_objects", scene=edited["scene_id"], label="AXE"))["objects"][0]["id"] == "saw"

        assert "no object with the id" in await call("edit_scene", scene=room, remove=["nothing"])
        assert "cannot be read" in await call("ground", scene=str(tmp_path / "gone.ply"), utterance="the bed")
        (tmp_path / "id_rsa").write_text("a secret line")
        assert "should be a scene_id" in await call("open_scene", scene=str(tmp_path / "id_rsa"))

    converse(conversation)


def test_a_large_scene_gives_short_results_and_a_changed_file_is_read_again(room):
    chairs = [{"label": "chair", "center": [at % 15, at // 15, 0.45], "size": [0.5, 0.5, 0.9]} for at in range(90)]

    async def conversation(call):
        assert (await call("open_scene", scene=room))["objects"] == len(workroom())
        Path(room).write_text(json.dumps(chairs))
        every = await call("ground", scene=room, utterance="all the chairs")
        assert len(every["matches"]) + every["more_matches"] == 90
        last = await call(
            "list_objects", scene=room, offset=(await call("list_objects", scene=room, offset=40))["next_offset"]
        )
        assert ([one["id"] for one in last["objects"]], "next_offset" in last) == (list(range(80, 90)), False)

    converse(conversation)


def test_in_front_of_a_server_a_lost_scene_still_answers_to_its_id(start, room):
    server = start(api_key="sesame")

    async def conversation(call):
        scene_id = (await call("edit_scene", scene=room, update=[{"id": "saw", "label": "axe"}]))["scene_id"]
        server.grounder.delete_scene(scene_id)
        answer = await call("ground", scene=scene_id, utterance="the axe")
        assert (answer["object_id"], answer["scene_id"]) == ("saw", scene_id)
        assert "No scene has this id" in await call("list_objects", scene="0" * 32)

    converse(conversation, "--url", server.url, VANTAGE3D_API_KEY="sesame")
