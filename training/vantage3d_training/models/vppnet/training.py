"""Training VPP-Net."""

import math
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from vantage3d_training.engine.loop import mixed_precision
from vantage3d_training.models.architecture import GrounderRun, GrounderTask
from vantage3d_training.models.layers.losses import mean_of_terms
from vantage3d_training.models.vppnet.loss import VppNetLoss
from vantage3d_training.models.vppnet.network import Encoding, VppNet, VppNetConfig, VppNetOutput
from vantage3d_training.models.vppnet.recipe import VppNetRecipe
from vantage3d_training.samples.batches import Batch, TensorInputs
from vantage3d_training.samples.mixing import Curriculum, TableSamples, TableSampling
from vantage3d_training.samples.targets import TableTargets
from vantage3d_training.samples.turning import turned


class VppNetTask(GrounderTask):
    def __init__(self, recipe: VppNetRecipe, run: GrounderRun) -> None:
        super().__init__(run.architecture, run.network(recipe))
        self.criterion = VppNetLoss(recipe.network, recipe.uniform_width, len(run.corpus.classes), run.corpus.instances)
        self._recipe = recipe

    def forward(self, batch: Batch, step: int) -> dict[str, Tensor]:
        recipe = self._recipe
        return with_turns(
            self._terms, batch, recipe.network.viewpoint_augmentation and step % recipe.augment_every == 0
        )

    def _terms(self, inputs: TensorInputs, targets: TableTargets[Tensor]) -> tuple[dict[str, Tensor], Tensor]:
        """The loss's terms, and the predicted headings."""
        with mixed_precision():
            encoding = self.network.encode(inputs)
            output, predicted = decode_taught(self.network, inputs, encoding, targets, self._recipe.true_heading_share)
        return self.criterion(inputs, output, targets), predicted


def with_turns(
    terms_of: Callable[[TensorInputs, TableTargets[Tensor]], tuple[dict[str, Tensor], Tensor]],
    batch: Batch,
    augments: bool,
) -> dict[str, Tensor]:
    """The terms of a batch turned at random; with viewpoint augmentation, also turned to its predicted headings."""
    inputs, targets = turned(torch.randint(4, (len(batch.inputs.boxes),)), *batch.tensors())
    terms, headings = terms_of(inputs, targets)
    if not augments:
        return terms
    again, _ = terms_of(*turned(-(headings / (math.pi / 2)).round().long(), inputs, targets))
    return mean_of_terms(terms, again)


def decode_taught(
    network: VppNet, inputs: TensorInputs, encoding: Encoding, targets: TableTargets[Tensor], true_share: float
) -> tuple[VppNetOutput, Tensor]:
    """Decode from one heading, which is a true one for that share of the samples that have one. Also the predicted."""
    predicted = network.hypotheses(encoding)[0][:, :1]
    true = network.headings[torch.multinomial(targets.headings.square() + 1e-12, 1)]
    is_known = targets.headings.sum(dim=-1, keepdim=True) > 0.5
    headings = torch.where(is_known & (torch.rand_like(true) < true_share), true, predicted)
    return network.decode(inputs, encoding, headings, torch.zeros_like(headings)), predicted[:, 0]


def with_switches(sampling: TableSampling, config: VppNetConfig, run: GrounderRun) -> TableSampling:
    """A network that is trained already needs no pretraining and no curriculum."""
    if run.start or not config.synthetic_pretraining:
        sampling = replace(sampling, phases=sampling.phases[1:] or sampling.phases)
    if run.start or not config.curriculum:
        sampling = replace(sampling, curriculum=Curriculum())
    return sampling


def train(recipe: VppNetRecipe, run: GrounderRun) -> None:
    recipe = replace(recipe, samples=with_switches(recipe.samples, recipe.network, run))
    samples = TableSamples(recipe.samples, recipe.schedule, run.corpus, run.featurizer({}), run.labellers())
    run.fit(VppNetTask(recipe, run), recipe, samples)
