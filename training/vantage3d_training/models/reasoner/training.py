"""Training the reasoner."""

from dataclasses import replace

from torch import Tensor

from vantage3d_training.engine.loop import mixed_precision
from vantage3d_training.models.architecture import GrounderRun, GrounderTask
from vantage3d_training.models.reasoner.recipe import ReasonerRecipe
from vantage3d_training.models.viewrefer.loss import ViewReferLoss
from vantage3d_training.models.vppnet.loss import VppNetLoss
from vantage3d_training.models.vppnet.training import decode_taught, with_switches, with_turns
from vantage3d_training.samples.batches import Batch, TensorInputs
from vantage3d_training.samples.mixing import TableSamples
from vantage3d_training.samples.targets import TableTargets

_OF_THE_TRUNK = ("kind", "noun")


class ReasonerTask(GrounderTask):
    def __init__(self, recipe: ReasonerRecipe, run: GrounderRun) -> None:
        super().__init__(run.architecture, run.network(recipe))
        classes = len(run.corpus.classes)
        self.vppnet_criterion = VppNetLoss(recipe.network.vppnet, recipe.uniform_width, classes, run.corpus.instances)
        self.viewrefer_criterion = ViewReferLoss(recipe.network.viewrefer.width, classes)
        self._recipe = recipe

    def forward(self, batch: Batch, step: int) -> dict[str, Tensor]:
        recipe = self._recipe
        one_view = step < recipe.one_view_until * recipe.schedule.steps and not batch.targets.needs_views.any()

        def terms(inputs: TensorInputs, targets: TableTargets[Tensor]) -> tuple[dict[str, Tensor], Tensor]:
            with mixed_precision():
                encoding, in_views = self.network.encode(inputs, one_view=one_view)
                decoded, headings = decode_taught(
                    self.network.vppnet, inputs, encoding, targets, recipe.true_heading_share
                )
            of_views = self.viewrefer_criterion(inputs, in_views, targets)
            own = {f"viewrefer_{name}": term for name, term in of_views.items() if name not in _OF_THE_TRUNK}
            return self.vppnet_criterion(inputs, decoded, targets) | own, headings

        return with_turns(
            terms, batch, recipe.network.vppnet.viewpoint_augmentation and step % recipe.augment_every == 0
        )


def train(recipe: ReasonerRecipe, run: GrounderRun) -> None:
    recipe = replace(recipe, samples=with_switches(recipe.samples, recipe.network.vppnet, run))
    samples = TableSamples(recipe.samples, recipe.schedule, run.corpus, run.featurizer({}), run.labellers())
    run.fit(ReasonerTask(recipe, run), recipe, samples, {"reads_rewrites": False})
