"""The linker: one small encoder for what is asked for and for labels."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from vantage3d.language.lexicon import WIDTH
from vantage3d.language.linker import LinkerInputs, NameVectors
from vantage3d.language.literal import LITERAL_FEATURES

_VECTOR_SCALE = 8
_LITERAL_PRIOR = ((9, 5, 4, 2, 2, 1, 2, 2, 1, 1, -7), (11, 3, 2, 1, 1, 1, 2, 2, 1, 1, -8))
"""Where the weights of the literal features start, for fitting and for being the same."""
_RARE_PRIOR = -5


@dataclass(frozen=True)
class LinkerSize:
    width: int = 128
    hidden: int = 384
    key: int = 128


@dataclass(frozen=True)
class LinkerConfig:
    size: LinkerSize
    vocabulary: int
    needs: tuple[str, ...]
    rooms: tuple[str, ...]
    properties: tuple[str, ...]
    """Of each value."""
    colors: tuple[tuple[tuple[int, ...], ...], ...]
    """The shades of the first values, which are the colours."""
    color_names: tuple[str, ...]


class LinkerNetwork(nn.Module):
    def __init__(self, config: LinkerConfig) -> None:
        super().__init__()
        size = config.size
        self.config = config
        self.known = nn.Embedding(config.vocabulary + 1, size.width, padding_idx=0)
        nn.init.zeros_(self.known.weight)
        self.lexical = nn.Linear(WIDTH, size.width)
        self.mix = nn.Linear(4 * size.width, size.hidden)
        self.block = nn.Sequential(
            nn.LayerNorm(size.hidden),
            nn.Linear(size.hidden, size.hidden),
            nn.GELU(),
            nn.Linear(size.hidden, size.hidden),
        )
        self.norm = nn.LayerNorm(size.hidden)
        self.queries = nn.Linear(size.hidden, 2 * size.key)
        self.literal = nn.Linear(size.hidden, 2 * LITERAL_FEATURES)
        nn.init.zeros_(self.literal.weight)
        self.literal.bias.data.copy_(torch.tensor(_LITERAL_PRIOR).flatten())
        self.key = nn.Linear(size.hidden, size.key)
        self.counts = [len(config.needs), len(config.rooms), len(config.rooms), len(config.properties)]
        self.heads = nn.Linear(size.hidden, sum(self.counts))

    def forward(self, inputs: LinkerInputs[Tensor]) -> NameVectors[Tensor]:
        """Logits."""
        words = (self.lexical(inputs.words * _VECTOR_SCALE) + self.known(inputs.word_ids)) * inputs.word_mask[..., None]
        head = words[:, 0]
        modifiers = words.sum(dim=1) - head
        strongest = words.relu().amax(dim=1)
        states = self.mix(torch.cat([head, modifiers, strongest, self.known(inputs.name_id)], dim=-1))
        states = self.norm(states + self.block(states))
        key = self.key(states)
        learned = self.queries(states).unflatten(-1, (2, -1)) * key.shape[-1] ** -0.5
        needs, found_in, room_type, values = self.heads(states).split(self.counts, dim=-1)
        return NameVectors(
            queries=torch.cat([learned, self.literal(states).unflatten(-1, (2, -1))], dim=-1),
            key=key,
            needs=needs + _RARE_PRIOR,
            found_in=found_in,
            room_type=room_type + _RARE_PRIOR,
            values=values + _RARE_PRIOR,
        )
