"""The labeller as it is served."""

from functools import partial

from vantage3d.inference.sessions import NETWORK
from vantage3d.inference.store import Entry
from vantage3d.scene.labeller import LabellerInputs
from vantage3d_training.engine.checkpoints import Checkpoint
from vantage3d_training.export.example_inputs import labeller_examples
from vantage3d_training.export.exportable import Exportable, Tensors
from vantage3d_training.export.forms import Networks
from vantage3d_training.export.to_onnx import load_weights
from vantage3d_training.models.labeller.network import LabellerConfig, LabellerNetwork
from vantage3d_training.samples.batches import field_axes

CHECKPOINT = "labeller.pt"


def from_checkpoint(checkpoint: Checkpoint) -> LabellerNetwork:
    network = LabellerNetwork(LabellerConfig(**checkpoint.info.config["network"]))
    network.load_state_dict(checkpoint.network_weights)
    return network.eval()


def rebuild(entry: Entry) -> LabellerNetwork:
    network = LabellerNetwork(LabellerConfig(**entry.manifest.config["network"]))
    load_weights(network, entry, NETWORK)
    return network.eval()


def predict(network: LabellerNetwork, tensors: Tensors) -> Tensors:
    return {"probabilities": network(LabellerInputs(**tensors)).softmax(dim=-1)}


def exportables(network: LabellerNetwork) -> Networks:
    axes = field_axes(LabellerInputs)
    output_axes = {"probabilities": axes["given"]}
    return {NETWORK: Exportable(network, partial(predict, network), labeller_examples(), axes, output_axes)}
