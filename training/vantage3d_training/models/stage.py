"""What exporting needs to know of a network that stands before or after the grounders."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import TypeAdapter
from torch import nn

from vantage3d.inference.manifest import Kind
from vantage3d.inference.sessions import NETWORK
from vantage3d.inference.store import Entry
from vantage3d_training.engine.checkpoints import Checkpoint, Provenance, RunInfo
from vantage3d_training.export.exportable import Exportable, Tensors
from vantage3d_training.export.forms import Networks
from vantage3d_training.export.to_onnx import load_weights
from vantage3d_training.models.layers.quantized import dequantize, quantize
from vantage3d_training.samples.batches import field_axes


@dataclass(frozen=True)
class Stage:
    """Its checkpoint and its entry are named after its kind."""

    kind: Kind
    features_version: int
    config_type: type
    network_type: Callable[[Any], nn.Module]
    inputs_type: type
    outputs_type: type
    probabilities: Callable[[Any], Any]
    """From the network's logits to what is served."""
    examples: Callable[[Any], Sequence[Tensors]]
    """For a config: inputs of several shapes."""
    is_quantized: bool = False
    """Whether its weights are stored in eight bits."""
    has_integer_products: bool = False
    """Whether ONNX also computes with them so."""

    @property
    def checkpoint(self) -> str:
        return f"{self.kind}.pt"

    def from_checkpoint(self, checkpoint: Checkpoint) -> Any:
        network = self._build(checkpoint.info.config)
        network.load_state_dict(checkpoint.network_weights)
        return network.eval()

    def rebuild(self, entry: Entry) -> Any:
        network = self._build(entry.manifest.config)
        if self.is_quantized:
            quantize(network)
        load_weights(network, entry, NETWORK)
        dequantize(network)
        return network.eval()

    def as_checkpoint(self, entry: Entry) -> Checkpoint:
        """As if it had just been trained."""
        manifest = entry.manifest
        info = RunInfo(
            architecture=self.kind,
            provenance=Provenance.model_validate(manifest.model_dump()),
            seed=manifest.seed,
            config={"network": manifest.config["network"]},
            recipe=manifest.recipe,
            files={name: entry.read(name).decode() for name in manifest.checksums if name != NETWORK},
            calibrations={self.kind: manifest.config["calibration"]} if "calibration" in manifest.config else {},
        )
        return Checkpoint(info, manifest.config["steps_done"], self.rebuild(entry).state_dict(prefix="network."))

    def run(self, network: nn.Module, tensors: Tensors) -> Tensors:
        """As it is served."""
        return dict(vars(self.probabilities(network(self.inputs_type(**tensors)))))

    def exportables(self, network: Any) -> Networks:
        """It changes the network."""
        if self.is_quantized:
            quantize(network, for_integer_products=self.has_integer_products)
        axes = field_axes(self.inputs_type), field_axes(self.outputs_type)
        examples = self.examples(network.config)
        return {NETWORK: Exportable(network, partial(self.run, network), examples, *axes, self.has_integer_products)}

    def _build(self, config: dict[str, Any]) -> nn.Module:
        return self.network_type(TypeAdapter(self.config_type).validate_python(config["network"]))
