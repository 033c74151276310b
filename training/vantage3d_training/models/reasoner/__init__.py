"""ViewRefer and VPP-Net as two heads on one trunk."""

from vantage3d_training.models.architecture import TABLE_INPUTS, Architecture
from vantage3d_training.models.reasoner.export import build, predict
from vantage3d_training.models.reasoner.recipe import ReasonerRecipe
from vantage3d_training.models.reasoner.training import train

ARCHITECTURE = Architecture(
    name="reasoner",
    model="reasoner",
    configuration="compact",
    inputs=TABLE_INPUTS,
    recipe=ReasonerRecipe(),
    build=build,
    predict=predict,
    train=train,
    can_fine_tune=True,
    heads=("viewrefer", "vppnet"),
)
