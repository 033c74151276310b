"""ViewRefer (Guo et al., 2023) on an object table."""

from vantage3d_training.models.architecture import TABLE_INPUTS, Architecture
from vantage3d_training.models.viewrefer.export import build, predict
from vantage3d_training.models.viewrefer.recipe import ViewReferRecipe
from vantage3d_training.models.viewrefer.training import train

ARCHITECTURE = Architecture(
    name="viewrefer",
    model="viewrefer",
    configuration="compact",
    inputs=TABLE_INPUTS,
    recipe=ViewReferRecipe(),
    build=build,
    predict=predict,
    train=train,
    can_fine_tune=True,
)
