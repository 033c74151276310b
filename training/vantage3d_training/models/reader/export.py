"""The reader as it is served."""

from dataclasses import replace

import torch
from torch import Tensor

from vantage3d.language.reader import FEATURES_VERSION
from vantage3d.language.tags import ReaderOutputs
from vantage3d.language.tokens import ReaderInputs
from vantage3d_training.export.example_inputs import ragged_mask
from vantage3d_training.export.exportable import Tensors
from vantage3d_training.models.reader.network import ReaderConfig, ReaderNetwork
from vantage3d_training.models.stage import Stage


def _probabilities(logits: ReaderOutputs[Tensor]) -> ReaderOutputs[Tensor]:
    choices = {name: each.softmax(dim=-1) for name, each in vars(logits).items() if name != "sentence"}
    return replace(logits, **choices)


def _examples(config: ReaderConfig) -> list[Tensors]:
    generator = torch.Generator().manual_seed(0)
    return [
        {
            "pieces": torch.randint(config.pieces, (batch, words + extra), generator=generator),
            "piece_mask": ragged_mask(batch, words + extra),
            "first_pieces": torch.arange(1, words + 1).repeat(batch, 1),
            "word_mask": ragged_mask(batch, words),
        }
        for batch, words, extra in ((3, 7, 4), (1, 1, 2), (2, 40, 9))
    ]


READER = Stage(
    kind="reader",
    features_version=FEATURES_VERSION,
    config_type=ReaderConfig,
    network_type=ReaderNetwork,
    inputs_type=ReaderInputs,
    outputs_type=ReaderOutputs,
    probabilities=_probabilities,
    examples=_examples,
    is_quantized=True,
    has_integer_products=True,
)
