"""Training ViewRefer on points."""

import torch
from torch import Tensor

from vantage3d_training.engine.loop import mixed_precision
from vantage3d_training.models.architecture import GrounderRun, GrounderTask
from vantage3d_training.models.layers.pretrained import PretrainedEncoder
from vantage3d_training.models.paper_viewrefer.loss import paper_viewrefer_losses
from vantage3d_training.models.paper_viewrefer.network import PaperViewRefer
from vantage3d_training.models.paper_viewrefer.recipe import PaperViewReferRecipe
from vantage3d_training.models.point_training import train_on_points
from vantage3d_training.samples.batches import Batch
from vantage3d_training.samples.turning import turned


class PaperViewReferTask(GrounderTask):
    def __init__(self, recipe: PaperViewReferRecipe, run: GrounderRun, text: PretrainedEncoder) -> None:
        super().__init__(run.architecture, PaperViewRefer(recipe.network, text, len(run.corpus.classes)))
        self._augments = not recipe.samples.overfit

    def forward(self, batch: Batch, step: int) -> dict[str, Tensor]:
        inputs, targets = batch.tensors()
        if self._augments:
            inputs, targets = turned(torch.randint(4, (len(inputs.boxes),)), inputs, targets)
        with mixed_precision():
            output = self.network(inputs)
        return paper_viewrefer_losses(output, targets)


def train(recipe: PaperViewReferRecipe, run: GrounderRun) -> None:
    train_on_points(recipe, run, PaperViewReferTask)
