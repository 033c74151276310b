"""The labeller as it is served."""

from vantage3d.scene.labeller import LabellerInputs, LabellerOutputs
from vantage3d.scene.object_features import FEATURES_VERSION
from vantage3d_training.export.example_inputs import labeller_examples
from vantage3d_training.models.labeller.network import LabellerConfig, LabellerNetwork
from vantage3d_training.models.stage import Stage

LABELLER = Stage(
    kind="labeller",
    features_version=FEATURES_VERSION,
    config_type=LabellerConfig,
    network_type=LabellerNetwork,
    inputs_type=LabellerInputs,
    outputs_type=LabellerOutputs,
    probabilities=lambda logits: LabellerOutputs(logits.softmax(dim=-1)),
    examples=lambda config: labeller_examples(),
)
