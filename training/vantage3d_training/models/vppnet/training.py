"""Training VPP-Net."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from vantage3d_training.engine.loop import mixed_precision
from vantage3d_training.models.architecture import GrounderRun, GrounderTask
from vantage3d_training.models.layers.losses import mean_of_terms
from vantage3d_training.models.vppnet.loss import VppNetLoss
from vantage3d_training.models.vppnet.recipe import VppNetRecipe
from vantage3d_training.samples.batches import Batch, TensorInputs
from vantage3d_training.samples.mixing import Curriculum, TableSamples
from vantage3d_training.samples.targets import TableTargets
from vantage3d_training.samples.turning import turned


class VppNetTask(GrounderTask):
    def __init__(self, recipe: VppNetRecipe, run: GrounderRun) -> None:
        super().__init__(run.architecture, run.network(recipe))
        self.criterion = VppNetLoss(recipe, len(run.corpus.classes), run.corpus.instances)
        self._recipe = recipe

    def forward(self, batch: Batch, step: int) -> dict[str, Tensor]:
        inputs, targets = turned(torch.randint(4, (len(batch.inputs.boxes),)), *batch.tensors())
        terms, headings = self._terms(inputs, targets)
        if self._recipe.network.viewpoint_augmentation and step % self._recipe.augment_every == 0:
            again, _ = self._terms(*turned(-(headings / (math.pi / 2)).round().long(), inputs, targets))
            return mean_of_terms(terms, again)
        return terms

    def _terms(self, inputs: TensorInputs, targets: TableTargets[Tensor]) -> tuple[dict[str, Tensor], Tensor]:
        """The loss's terms, and the predicted headings."""
        with mixed_precision():
            encoding = self.network.encode(inputs)
            predicted = self.network.hypotheses(encoding)[0][:, :1]
            true = self.network.headings[torch.multinomial(targets.headings.square() + 1e-12, 1)]
            is_known = targets.headings.sum(dim=-1, keepdim=True) > 0.5
            is_taught = is_known & (torch.rand_like(true) < self._recipe.true_heading_share)
            headings = torch.where(is_taught, true, predicted)
            output = self.network.decode(inputs, encoding, headings, torch.zeros_like(headings))
        return self.criterion(inputs, output, targets), predicted[:, 0]


def train(recipe: VppNetRecipe, run: GrounderRun) -> None:
    """A network that is trained already needs no pretraining and no curriculum."""
    sampling = recipe.samples
    if run.start or not recipe.network.synthetic_pretraining:
        sampling = replace(sampling, phases=sampling.phases[1:])
    if run.start or not recipe.network.curriculum:
        sampling = replace(sampling, curriculum=Curriculum())
    recipe = replace(recipe, samples=sampling)
    samples = TableSamples(sampling, recipe.schedule, run.corpus, run.featurizer({}), run.labellers())
    run.fit(VppNetTask(recipe, run), recipe, samples)
