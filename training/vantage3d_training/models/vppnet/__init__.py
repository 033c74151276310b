"""VPP-Net (Shi et al., 2024) on an object table."""

from vantage3d_training.models.architecture import TABLE_INPUTS, Architecture
from vantage3d_training.models.vppnet.export import build, predict
from vantage3d_training.models.vppnet.recipe import VppNetRecipe
from vantage3d_training.models.vppnet.training import train

ARCHITECTURE = Architecture(
    name="vppnet",
    model="vppnet",
    configuration="compact",
    inputs=TABLE_INPUTS,
    recipe=VppNetRecipe(),
    build=build,
    predict=predict,
    train=train,
    can_fine_tune=True,
)
