"""The decider as it is served."""

import torch
from torch import Tensor

from vantage3d.grounding.decider import DeciderOutputs
from vantage3d.grounding.evidence import FEATURES_VERSION, HINTS, SENTENCE, TERMS, DeciderInputs
from vantage3d_training.export.example_inputs import ragged_mask
from vantage3d_training.export.exportable import Tensors
from vantage3d_training.models.decider.network import DeciderConfig, DeciderNetwork
from vantage3d_training.models.stage import Stage


def probabilities(logits: DeciderOutputs[Tensor]) -> DeciderOutputs[Tensor]:
    return DeciderOutputs(logits.which.softmax(dim=-1), logits.fits.sigmoid(), logits.present.sigmoid())


def _examples(config: DeciderConfig) -> list[Tensors]:
    generator = torch.Generator().manual_seed(0)
    return [
        {
            "terms": torch.rand(batch, candidates, len(TERMS), generator=generator),
            "hints": torch.rand(batch, candidates, len(HINTS), generator=generator),
            "candidate_mask": ragged_mask(batch, candidates),
            "sentence": torch.rand(batch, len(SENTENCE), generator=generator),
        }
        for batch, candidates in ((3, 5), (1, 1), (2, 200))
    ]


DECIDER = Stage(
    kind="decider",
    features_version=FEATURES_VERSION,
    config_type=DeciderConfig,
    network_type=DeciderNetwork,
    inputs_type=DeciderInputs,
    outputs_type=DeciderOutputs,
    probabilities=probabilities,
    examples=_examples,
)
