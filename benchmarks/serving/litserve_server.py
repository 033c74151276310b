"""The same models, rooms and answers behind LitServe: `python -m benchmarks.serving.litserve_server PORT BATCH`."""

import sys
from time import perf_counter

import litserve
from benchmarks.serving.workload import Workload
from fastapi import Response

from vantage3d import Grounder
from vantage3d.answering import predict
from vantage3d.schemas.requests import GroundRequest
from vantage3d.timing import Stopwatch


class Grounding(litserve.LitAPI):
    """A request's `scene_id` is the name of its room."""

    def setup(self, device):
        self.grounder = Grounder(device="cpu")
        rooms = Workload.read().rooms.items()
        self.scenes = {
            room: self.grounder.scenes.get(self.grounder.add_scene(one).scene_id).scene for room, one in rooms
        }

    def decode_request(self, request):
        parsed = GroundRequest.model_validate(request)
        return self.grounder.inquire(parsed, self.scenes[parsed.scene_id], parsed.scene_id, Stopwatch())

    def batch(self, inputs):
        return inputs

    def predict(self, inquiries):
        started = perf_counter()
        return [inquiry.answer(one, started) for inquiry, one in zip(inquiries, predict(inquiries), strict=True)]

    def encode_response(self, answer):
        return Response(answer.model_dump_json(), media_type="application/json")


if __name__ == "__main__":
    port, batch = map(int, sys.argv[1:])
    api = Grounding(max_batch_size=batch, batch_timeout=0.002, api_path="/ground")
    server = litserve.LitServer(api, accelerator="cpu", fast_queue=True)
    server.run(host="127.0.0.1", port=port, log_level="warning", generate_client_file=False)
