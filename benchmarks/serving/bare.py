"""ONNX Runtime alone: the time inside its runs, with nothing that comes before or after them."""

from time import perf_counter
from unittest import mock

from vantage3d import Grounder
from vantage3d.grounding.question import Question
from vantage3d.inference.sessions import Session
from vantage3d.language.expansion import expand


class Bare:
    """The default model, and the rooms of a workload prepared for it."""

    def __init__(self, workload):
        run = Session.run

        def timed(session, inputs):
            started = perf_counter()
            outputs = run(session, inputs)
            self._spent += perf_counter() - started
            return outputs

        self._spent = 0.0
        with mock.patch.object(Session, "run", timed), Grounder(device="cpu") as grounder:
            self._model = grounder.loaded.model()
            scenes = {room: grounder.add_scene(objects).scene_id for room, objects in workload.rooms.items()}
            tables = {room: grounder.scenes.get(scene_id).scene.table for room, scene_id in scenes.items()}
        self._rooms = {room: self._model.prepare(table) for room, table in tables.items()}

    def seconds(self, asked, batch):
        """The time of each batch of some rooms and utterances. Sorting by size spares it most of the padding."""
        times = []
        questions = [Question(self._rooms[room], expand(text)) for room, text in asked]
        questions.sort(key=lambda question: len(question.texts[0]))
        for start in range(0, len(questions), batch):
            self._spent = 0.0
            self._model.predict(questions[start : start + batch])
            times.append(self._spent)
        return times
