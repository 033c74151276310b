import json
import subprocess
import sys

from tests.support.data_folders import JARGON
from vantage3d import Grounder
from vantage3d_training import models

FOLDER = """
from dataclasses import dataclass

from torch import nn

from vantage3d.grounding.interface import NetworkOutputs
from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.models.architecture import Architecture, GrounderRecipe, GrounderTask
from vantage3d_training.models.layers.attention import mask_bias
from vantage3d_training.models.layers.losses import soft_cross_entropy
from vantage3d_training.samples.mixing import Mix, Phase, TableSamples, TableSampling


@dataclass(frozen=True)
class Config:
    width: int = 384


@dataclass(frozen=True)
class Weights:
    object: float = 1


def predict(network, inputs):
    sentence = network(inputs.words[:, 0].sum(dim=1))
    logits = 8 * (inputs.probabilities @ inputs.names @ sentence[..., None])[..., 0]
    return NetworkOutputs((logits + mask_bias(inputs.candidates > 0)).log_softmax(dim=-1))


class Task(GrounderTask):
    def forward(self, batch, step):
        inputs, targets = batch.tensors()
        return {"object": soft_cross_entropy(predict(self.network, inputs).objects, targets.target)}


def train(recipe, run):
    sampling = TableSampling((Phase(0, Mix(nr3d=1)),))
    samples = TableSamples(sampling, recipe.schedule, run.corpus, run.featurizer({}), run.labellers())
    run.fit(Task(run.architecture, run.network(recipe)), recipe, samples)


ARCHITECTURE = Architecture(
    name="bilinear",
    model="bilinear",
    configuration="compact",
    inputs=("words", "names", "probabilities", "candidates"),
    recipe=GrounderRecipe(Schedule(steps=48, batch_size=16, rate=0.01), Weights(), Config()),
    build=lambda config: nn.Linear(config["network"]["width"], config["network"]["width"]),
    predict=predict,
    train=train,
)
"""


def test_a_new_folder_is_trained_exported_and_served_with_no_other_edit(rooms, offline, tmp_path, monkeypatch):
    (tmp_path / "bilinear").mkdir()
    (tmp_path / "bilinear/__init__.py").write_text(FOLDER)
    monkeypatch.setattr(models, "__path__", [*models.__path__, str(tmp_path)])
    runs = ["--runs", str(tmp_path / "runs")]
    program = f"from vantage3d_training import models; models.__path__.append({str(tmp_path)!r})\n"
    program += "from vantage3d_training.commands import app; app()"
    subprocess.run([sys.executable, "-c", program, "train", "bilinear", "--data", rooms, *runs], check=True)
    offline("export", *runs, "--to", tmp_path / "store", "--format", "torchscript")
    objects = json.loads((rooms / "objects/train.jsonl").read_text().splitlines()[0])["objects"]
    with Grounder(model_store=tmp_path / "store") as grounder:
        answers = [grounder.ground(objects, f"go to the {word}") for word in JARGON.values()]
    assert [(answer.model.name, answer.label) for answer in answers] == [("bilinear", label) for label in JARGON]
