"""The linker as it is served."""

from dataclasses import replace

import torch
from torch import Tensor

from vantage3d.language.lexicon import WIDTH
from vantage3d.language.linker import FEATURES_VERSION, LinkerInputs, NameVectors
from vantage3d_training.export.example_inputs import ragged_mask
from vantage3d_training.export.exportable import Tensors
from vantage3d_training.models.linker.network import LinkerConfig, LinkerNetwork
from vantage3d_training.models.stage import Stage


def _probabilities(logits: NameVectors[Tensor]) -> NameVectors[Tensor]:
    return replace(
        logits,
        needs=logits.needs.sigmoid(),
        found_in=logits.found_in.softmax(dim=-1),
        room_type=logits.room_type.sigmoid(),
        values=logits.values.sigmoid(),
    )


def _examples(config: LinkerConfig) -> list[Tensors]:
    generator = torch.Generator().manual_seed(0)
    return [
        {
            "words": torch.randn(batch, words, WIDTH, generator=generator) * WIDTH**-0.5,
            "word_mask": ragged_mask(batch, words),
            "word_ids": torch.randint(config.vocabulary, (batch, words), generator=generator),
            "name_id": torch.randint(config.vocabulary, (batch,), generator=generator),
        }
        for batch, words in ((5, 3), (1, 1), (9, 6))
    ]


LINKER = Stage(
    kind="linker",
    features_version=FEATURES_VERSION,
    config_type=LinkerConfig,
    network_type=LinkerNetwork,
    inputs_type=LinkerInputs,
    outputs_type=NameVectors,
    probabilities=_probabilities,
    examples=_examples,
    is_quantized=True,
)
