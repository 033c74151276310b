"""VPP-Net as published: on points, with RoBERTa."""

from vantage3d_training.models.architecture import Architecture
from vantage3d_training.models.paper_vppnet.export import build, predict
from vantage3d_training.models.paper_vppnet.recipe import PaperVppNetRecipe
from vantage3d_training.models.paper_vppnet.training import train

ARCHITECTURE = Architecture(
    name="paper_vppnet",
    model="vppnet",
    configuration="paper",
    inputs=(
        "tokens",
        "token_mask",
        "points",
        "groups",
        "names",
        "probabilities",
        "boxes",
        "object_mask",
        "candidates",
        "half_extent",
        "pose",
    ),
    recipe=PaperVppNetRecipe(),
    build=build,
    predict=predict,
    train=train,
)
