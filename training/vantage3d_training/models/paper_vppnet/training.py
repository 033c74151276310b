"""Training VPP-Net on points."""

from dataclasses import replace

from torch import Tensor

from vantage3d.grounding.viewpoint_grid import HEADINGS
from vantage3d_training.engine.loop import mixed_precision
from vantage3d_training.models.architecture import GrounderRun, GrounderTask
from vantage3d_training.models.layers.losses import mean_of_terms
from vantage3d_training.models.layers.pretrained import PretrainedEncoder
from vantage3d_training.models.paper_vppnet.loss import PaperVppNetLoss
from vantage3d_training.models.paper_vppnet.network import PaperVppNet
from vantage3d_training.models.paper_vppnet.recipe import PaperVppNetRecipe
from vantage3d_training.models.point_training import train_on_points
from vantage3d_training.samples.batches import Batch, TensorInputs
from vantage3d_training.samples.mixing import Curriculum
from vantage3d_training.samples.targets import PointTargets
from vantage3d_training.samples.turning import turned


class PaperVppNetTask(GrounderTask):
    def __init__(self, recipe: PaperVppNetRecipe, run: GrounderRun, text: PretrainedEncoder) -> None:
        super().__init__(run.architecture, PaperVppNet(recipe.network, text, len(run.corpus.classes)))
        self.criterion = PaperVppNetLoss(recipe, len(run.corpus.classes), run.corpus.instances)
        self._augments = recipe.network.viewpoint_augmentation and not recipe.samples.overfit

    def forward(self, batch: Batch, step: int) -> dict[str, Tensor]:
        inputs, targets = batch.tensors()
        terms, headings = self._terms(inputs, targets)
        if not self._augments:
            return terms
        again, _ = self._terms(*turned(-(headings * 4 / len(HEADINGS)).round().long(), inputs, targets))
        return mean_of_terms(terms, again)

    def _terms(self, inputs: TensorInputs, targets: PointTargets[Tensor]) -> tuple[dict[str, Tensor], Tensor]:
        """The loss's terms, and the index of each predicted heading."""
        with mixed_precision():
            output = self.network(inputs)
        return self.criterion(inputs, output, targets), output.heading_logits[:, -1].argmax(dim=-1)


def train(recipe: PaperVppNetRecipe, run: GrounderRun) -> None:
    sampling = recipe.samples
    if not recipe.network.viewpoint_prediction:
        sampling = replace(sampling, synthetic_share=0, pretraining=0)
    if not recipe.network.synthetic_pretraining:
        sampling = replace(sampling, pretraining=0)
    if not recipe.network.curriculum:
        sampling = replace(sampling, curriculum=Curriculum())
    train_on_points(replace(recipe, samples=sampling), run, PaperVppNetTask)
