"""Training ViewRefer."""

from dataclasses import replace

from torch import Tensor

from vantage3d_training.engine.loop import mixed_precision
from vantage3d_training.models.architecture import GrounderRun, GrounderTask
from vantage3d_training.models.viewrefer.loss import ViewReferLoss
from vantage3d_training.models.viewrefer.recipe import ViewReferRecipe
from vantage3d_training.samples.batches import Batch
from vantage3d_training.samples.mixing import TableSamples


class ViewReferTask(GrounderTask):
    def __init__(self, recipe: ViewReferRecipe, run: GrounderRun) -> None:
        super().__init__(run.architecture, run.network(recipe))
        self.criterion = ViewReferLoss(recipe.network.width, len(run.corpus.classes))
        self._all_views_from = recipe.one_view_until * recipe.schedule.steps

    def forward(self, batch: Batch, step: int) -> dict[str, Tensor]:
        inputs, targets = batch.tensors()
        with mixed_precision():
            output = self.network(inputs, one_view=step < self._all_views_from and not targets.needs_views.any())
        return dict(self.criterion(inputs, output, targets))


def train(recipe: ViewReferRecipe, run: GrounderRun) -> None:
    if not recipe.network.expanded_texts:
        phases = tuple(replace(phase, expanded_share=0) for phase in recipe.samples.phases)
        recipe = replace(recipe, samples=replace(recipe.samples, phases=phases))
    samples = TableSamples(recipe.samples, recipe.schedule, run.corpus, run.featurizer({}), run.labellers())
    run.fit(ViewReferTask(recipe, run), recipe, samples)
