"""A seeded random run on two replicas and a real Redis, which is killed, frozen, restored and demoted meanwhile."""

import itertools
import random
import time
from collections import Counter

import httpx2
import redis

from tests.support.furnished import box
from tests.support.processes import free_port
from vantage3d_client import Client, Unavailable

_TO_NOTICE_S = 2
"""A replica finds a Redis that is back within this time."""


class InTurn(httpx2.HTTPTransport):
    """As a proxy does, it sends each request to the next replica."""

    def __init__(self, ports, statuses):
        super().__init__()
        self._ports = itertools.cycle(ports)
        self._statuses = statuses

    def handle_request(self, request):
        request.url = request.url.copy_with(port=next(self._ports))
        response = super().handle_request(request)
        self._statuses[response.status_code] += 1
        return response


class Chaos:
    """`server` keeps its snapshots in a folder of its own. Each public method is a step, and asserts what must hold."""

    def __init__(self, server, ports, seed):
        self.statuses = Counter()
        self.steps = Counter()
        self._server = server
        self._ports = ports
        self._rng = random.Random(seed)
        self._client = Client(transport=InTurn(ports, self.statuses), retries=0)
        self._live = []
        self._deleted = []
        self._mend = None
        self._mended_at = 0

    def run(self, count):
        weights = {self.upload: 5, self.ask: 8, self.delete: 4, self.snapshot: 2, self.spoil_or_mend: 3}
        with self._client, httpx2.Client() as self._http:
            for step in self._rng.choices(list(weights), list(weights.values()), k=count):
                self.steps[step.__name__] += 1
                step()
                self._check_the_deleted()
            if self._mend:
                self.spoil_or_mend()
            time.sleep(_TO_NOTICE_S)
            self._check_the_deleted(every_one=True)
        assert not self.statuses.keys() - {200, 204, 404, 503}

    def upload(self):
        number = self._rng.randrange(8)
        objects = [box(number, "bed", 0, 0, 0, (2, 1.6, 0.5)), box("lamp", "lamp", 2, 0, 0, (0.3, 0.3, 1.5))]
        self._live.append((self._client.upload(objects), number))

    def ask(self):
        if self._live:
            scene, number = self._rng.choice(self._live)
            assert scene.ground("the bed").object_id == number

    def delete(self):
        if not self._live:
            return
        scene, _ = self._live.pop(self._rng.randrange(len(self._live)))
        scene.ground("the bed")
        scene.ground("the bed")  # both replicas now hold it
        before = self.statuses[204]
        try:
            scene.delete()
        except Unavailable:
            assert self._mend or time.monotonic() < self._mended_at + _TO_NOTICE_S
        if self.statuses[204] > before:
            self._deleted.append(scene.scene_id)
            if self._rng.random() < 0.3:
                self.spoil_or_mend()

    def snapshot(self):
        if self._mend is None:
            self._command("SAVE")

    def spoil_or_mend(self):
        if self._mend is not None:
            self._mend()
            self._mend = None
            self._mended_at = time.monotonic()
            time.sleep(self._rng.choice([0, 0.3, 0.3]))
            return
        server = self._server
        faults = {
            "killed": (server.kill, server.start),  # it starts from its last snapshot
            "restarted": (lambda: (server.kill(), server.start()), int),
            "frozen": (server.suspend, server.resume),
            "demoted": (
                lambda: self._command("REPLICAOF", "127.0.0.1", free_port()),
                lambda: self._command("REPLICAOF", "NO", "ONE"),
            ),
        }
        name = self._rng.choice(list(faults))
        self.steps[name] += 1
        spoil, self._mend = faults[name]
        spoil()

    def _check_the_deleted(self, every_one=False):
        some = self._rng.sample(self._deleted, len(self._deleted) if every_one else min(2, len(self._deleted)))
        for scene_id, port in itertools.product(self._deleted[-1:] + some, self._ports):
            assert self._http.get(f"http://127.0.0.1:{port}/scenes/{scene_id}").status_code == 404

    def _command(self, *words):
        with redis.Redis.from_url(self._server.url) as connection:
            connection.execute_command(*words)
