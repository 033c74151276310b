"""The same models, rooms and answers behind LitServe: `python -m benchmarks.serving.litserve_server PORT BATCH`."""

import sys
from time import perf_counter

import litserve
from fastapi import Response

from benchmarks.serving.workload import Workload
from vantage3d import Grounder
from vantage3d.grounding.answering import predict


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
        started = perf_counter()
        return [pending.answer(one, started) for pending, one in zip(batch, predict(batch), strict=True)]

    def encode_response(self, answer):
        return Response(answer.model_dump_json(), media_type="application/json")


if __name__ == "__main__":
    port, batch = map(int, sys.argv[1:])
    api = Grounding(max_batch_size=batch, batch_timeout=0.002, api_path="/ground")
    server = litserve.LitServer(api, accelerator="cpu", fast_queue=True)
    server.run(host="127.0.0.1", port=port, log_level="warning", generate_client_file=False)
