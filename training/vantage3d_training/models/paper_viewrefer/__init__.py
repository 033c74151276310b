"""ViewRefer as published: on points, with BERT."""

from vantage3d_training.models.architecture import Architecture
from vantage3d_training.models.paper_viewrefer.export import build, predict
from vantage3d_training.models.paper_viewrefer.recipe import PaperViewReferRecipe
from vantage3d_training.models.paper_viewrefer.training import train

ARCHITECTURE = Architecture(
    name="paper_viewrefer",
    model="viewrefer",
    configuration="paper",
    inputs=("tokens", "token_mask", "points", "groups", "boxes", "object_mask", "candidates", "pose"),
    recipe=PaperViewReferRecipe(),
    build=build,
    predict=predict,
    train=train,
)
