"""The same models, rooms and answers behind LitServe: `python -m benchmarks.serving.litserve_server PORT BATCH`."""

import sys

import litserve
from fastapi import Response

from benchmarks.serving.workload import Workload
from vantage3d import Grounder


class Grounding(litserve.LitAPI):
    """A request's `scene_id` is the name of its room."""

    def setup(self, device):
        self.grounder = Grounder(device="cpu")
        rooms = Workload.read().rooms
        self.scene_ids = {room: self.grounder.add_scene(objects).scene_id for room, objects in rooms.items()}

    def decode_request(self, request):
        return self.grounder.pending(request | {"scene_id": self.scene_ids[request["scene_id"]]})

    def batch(self, inputs):
        return inputs

    def predict(self, batch):
        predictions = batch[0].model.predict([pending.question for pending in batch])
        return [pending.reply(one) for pending, one in zip(batch, predictions, strict=True)]

    def encode_response(self, reply):
        return Response(reply.untimed, media_type="application/json")


if __name__ == "__main__":
    port, batch = map(int, sys.argv[1:])
    api = Grounding(max_batch_size=batch, batch_timeout=0.002, api_path="/ground")
    server = litserve.LitServer(api, accelerator="cpu", fast_queue=True)
    litserve.server._MCP_AVAILABLE = False  # its own MCP server is not wanted, and fails beside the current SDK
    server.run(host="127.0.0.1", port=port, log_level="warning", generate_client_file=False)
