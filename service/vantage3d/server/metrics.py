"""Prometheus metrics. Every label takes its values from a fixed set, never from a request."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from vantage3d.grounding.answering import TimedReply
from vantage3d.server.service import Service
from vantage3d.storage.shared_scenes import SharedSceneStore
from vantage3d.workers.lane import Lane

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)
_EXPECTED_ERRORS = {"internal_error": 500, "overloaded": 429, "deadline_exceeded": 504}


class Metrics:
    """One service's metrics, in a registry of their own."""

    def __init__(self, service: Service) -> None:
        self.registry = registry = CollectorRegistry()

        # Finding a series by its labels takes longer than counting, so each is found once.
        def counter(name: str, meaning: str, *labels: str) -> Callable[..., Counter]:
            return cache(Counter(f"vantage3d_{name}", meaning, labels, registry=registry).labels)

        def timer(name: str, meaning: str, label: str) -> Callable[[str], Histogram]:
            return cache(Histogram(f"vantage3d_{name}", meaning, [label], buckets=_SECONDS, registry=registry).labels)

        self._requests = counter("requests", "Requests.", "route", "status")
        self._errors = counter("errors", "Failed requests.", "code", "status")
        self._answers = counter("answers", "Answers.", "model", "found")
        self._expansions = counter("expansions", "Utterances expanded.", "source")
        self.reloads = counter("reloads", "Reloads of the models.", "result")
        self._latency = timer("request_seconds", "Time to respond.", "route")
        self._stages = timer("stage_seconds", "Time in each stage of a question.", "stage")
        batches = Histogram(
            "vantage3d_batch_size", "Questions in a batch.", buckets=(1, 2, 4, 8, 16, 32, 64), registry=registry
        )
        service.grounder.runtime.batcher.on_batch = batches.observe
        # A series that is born at 1 has no increase, so those that alerts watch start at 0.
        for code, status in _EXPECTED_ERRORS.items():
            self._errors(code, status)
        for result in ("loaded", "refused"):
            self.reloads(result)
        self._expansions("fallback")
        ProcessCollector(registry=registry)
        registry.register(_State(service))

    def count_request(self, route: str, status: int, code: str | None, seconds: float) -> None:
        self._requests(route, status).inc()
        self._latency(route).observe(seconds)
        if code is not None:
            self.count_error(code, status)

    def count_error(self, code: str, status: int) -> None:
        self._errors(code, status).inc()

    def count_answer(self, answer: TimedReply) -> None:
        self._answers(answer.reply.model, "true" if answer.reply.found else "false").inc()
        self._expansions(answer.reply.expanded_by).inc()
        for stage, milliseconds in answer.timing_ms.items():
            self._stages(stage).observe(milliseconds / 1000)


class _State(Collector):
    """What the layers below count for themselves, read when Prometheus asks."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        service, grounder = self._service, self._service.grounder
        runtime = grounder.runtime
        scenes, rooms = runtime.scenes, runtime.answerer.rooms
        depth = GaugeMetricFamily("vantage3d_queue_depth", "Requests accepted and not yet answered.", labels=["queue"])
        depth.add_metric(["questions"], service.questions.taken)
        depth.add_metric(["uploads"], service.uploads.taken)
        yield depth

        models = GaugeMetricFamily("vantage3d_model_info", "The models in use.", labels=["model", "version", "device"])
        for model in grounder.models().models:
            models.add_metric([model.name, model.version, model.device], 1)
        yield models

        sizes = GaugeMetricFamily("vantage3d_cache_bytes", "Memory held by a cache.", labels=["cache"])
        sizes.add_metric(["scenes"], scenes.held.size)
        sizes.add_metric(["rooms"], rooms.size + sum(lane.room_bytes for lane in runtime.lanes))
        yield sizes
        yield from _of_workers(runtime.lanes)

        caches = {"scenes": scenes.held.lookups, "scans": scenes.work_lookups, "rooms": rooms.lookups}
        if runtime.llm is not None:
            caches["expansions"] = runtime.expansions.held.lookups
        if isinstance(scenes, SharedSceneStore):
            caches["redis"] = scenes.redis_lookups
            yield GaugeMetricFamily("vantage3d_redis_up", "Whether Redis answers.", scenes.link.is_reachable)
        lookups = CounterMetricFamily("vantage3d_cache_lookups", "Lookups in a cache.", labels=["cache", "result"])
        for name, counts in caches.items():
            for result, count in counts.items():
                lookups.add_metric([name, result], count)
        yield lookups


def _of_workers(lanes: list[Lane]) -> Iterator[Metric]:
    """The standard `process_*` series are of the serving process alone."""
    pids = [pid for lane in lanes if (pid := lane.pid)]
    families = [family for pid in pids for family in ProcessCollector(pid=partial(int, pid), registry=None).collect()]
    resident = sum(family.samples[0].value for family in families if family.name == "process_resident_memory_bytes")
    yield GaugeMetricFamily("vantage3d_worker_processes", "Processes that answer questions for this one.", len(pids))
    yield GaugeMetricFamily("vantage3d_worker_resident_bytes", "Their memory.", resident)
    seconds = sum(lane.cpu_seconds for lane in lanes)
    yield CounterMetricFamily("vantage3d_worker_cpu_seconds", "Their time on questions.", seconds)
