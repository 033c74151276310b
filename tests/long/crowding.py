"""Whether one-shot uploads crowd a stored scene out of a small cache, over HTTP.

python -m tests.long.crowding COUNT [redis]
"""

import json
import sys
from contextlib import ExitStack

import httpx2

from tests.support import processes
from tests.support.furnished import box
from tests.support.rooms import room_cloud
from vantage3d.clouds import write_ply

SCAN = {"point_cloud": ("room.ply", write_ply(room_cloud(3000)))}


def fields(number):
    """Each number makes another scene."""
    return {"objects": json.dumps([box(number, "bed", 1, 1, 0, (2, 1.6, 0.5))]), "up": "z", "units": "m"}


if __name__ == "__main__":
    with ExitStack() as stack:
        settings = {"scene_cache_mb": 1, "log_level": "error"}
        if "redis" in sys.argv:
            flags = ("--maxmemory", "4mb", "--maxmemory-policy", "noeviction")
            settings["redis_url"] = stack.enter_context(processes.redis_server(*flags)).url
        server = stack.enter_context(processes.vantage3d(**settings))
        http = stack.enter_context(httpx2.Client(base_url=server.url, timeout=60))
        kept = http.post("/scenes", files=SCAN, data=fields(-1)).raise_for_status().json()["scene_id"]
        for title, numbers in ("one scan", [0] * int(sys.argv[1])), ("many", range(int(sys.argv[1]))):
            answers = [http.post("/ground", files=SCAN, data=fields(each) | {"utterance": "bed"}) for each in numbers]
            ids = [answer.raise_for_status().json()["scene_id"] for answer in answers]
            left = sum(http.get(f"/scenes/{scene_id}").is_success for scene_id in ids)
            http.get(f"/scenes/{kept}/points").raise_for_status()
            print(
                f"{title}: the stored scene is there, and {left} of the {len(ids)} that the questions left", flush=True
            )
