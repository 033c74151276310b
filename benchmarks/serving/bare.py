"""ONNX Runtime alone: the time inside its runs, with nothing that comes before or after them."""

from time import perf_counter
from unittest import mock

from vantage3d.language.expansion import expand
from vantage3d.runtime.sessions import Session


def questions_of(grounder, workload, count):
    models, rooms = grounder.loaded.grounding, {}
    for room in dict(workload.questions[:count]):
        rooms[room] = models.prepare(grounder.scenes.get(grounder.add_scene(workload.rooms[room]).scene_id).scene.table)
    return [
        models.question(rooms[room], expand(text), model=models.names[0]) for room, text in workload.questions[:count]
    ]


def run_times(models, questions, batch, clock=perf_counter):
    """The seconds inside ONNX Runtime for each batch. Sorting by size first spares it most of the padding."""
    ordered, times, run = sorted(questions, key=lambda one: (one.objects // 8, one.words)), [], Session.run

    def timed(session, inputs):
        started = clock()
        outputs = run(session, inputs)
        times[-1] += clock() - started
        return outputs

    with mock.patch.object(Session, "run", timed):
        for start in range(0, len(ordered), batch):
            times.append(0.0)
            models.answer(ordered[start : start + batch])
    return times
