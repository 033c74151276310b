"""The reader: BERT's layers over frozen word pieces, and a head for each kind of tag."""

from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional

from vantage3d.language.parse import FORMS, NUMBERS, ROLES, SPANS
from vantage3d.language.tags import ReaderOutputs
from vantage3d.language.tokens import MAX_PIECES, ReaderInputs
from vantage3d_training.models.layers.attention import attend, mask_bias
from vantage3d_training.models.layers.quantized import Int8Rows

_FARTHEST_PARENT = 16
_NEED_SHARPNESS = 20


@dataclass(frozen=True)
class ReaderSize:
    """What is kept of the pretrained encoder."""

    layers: int = 4
    feed_forward: int = 768
    """Of each layer's hidden units, the most active."""
    common_pieces: int = 16_000
    """Of its vocabulary, which is in order of frequency. Pieces that the training text needs are kept too."""
    head_width: int = 256
    pointer_width: int = 64


@dataclass(frozen=True)
class ReaderConfig:
    size: ReaderSize
    pieces: int
    width: int
    heads: int
    relations: tuple[str, ...]
    traits: tuple[str, ...]
    """Those of the relations that have no landmark and no value, such as `leftmost`."""
    needs: tuple[str, ...]
    head_size: int = 32


class BertLayer(nn.Module):
    def __init__(self, config: ReaderConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.query_key_value = nn.Linear(config.width, 3 * config.heads * config.head_size)
        self.out = nn.Linear(config.heads * config.head_size, config.width)
        self.attention_norm = nn.LayerNorm(config.width, eps=1e-12)
        self.up = nn.Linear(config.width, config.size.feed_forward)
        self.down = nn.Linear(config.size.feed_forward, config.width)
        self.norm = nn.LayerNorm(config.width, eps=1e-12)

    def forward(self, states: Float[Tensor, "b p w"], bias: Float[Tensor, "b 1 1 p"]) -> Float[Tensor, "b p w"]:
        query, key, value = self.query_key_value(states).chunk(3, dim=-1)
        states = self.attention_norm(states + self.out(attend(query, key, value, bias, self.heads)))
        return torch.as_tensor(self.norm(states + self.down(functional.gelu(self.up(states)))))


class ReaderNetwork(nn.Module):
    def __init__(self, config: ReaderConfig) -> None:
        super().__init__()
        size = config.size
        self.config = config
        self.pieces = Int8Rows(torch.zeros(config.pieces, config.width))
        self.positions = Int8Rows(torch.zeros(MAX_PIECES, config.width))
        self.embedding_norm = nn.LayerNorm(config.width, eps=1e-12)
        self.layers = nn.ModuleList(BertLayer(config) for _ in range(size.layers))
        self.tag_counts = [len(SPANS), 1, len(ROLES), len(FORMS), len(NUMBERS), len(config.relations)]
        self.hidden = nn.Linear(config.width, size.head_width)
        self.tags = nn.Linear(size.head_width, sum(self.tag_counts))
        self.pointer = nn.Linear(config.width, 2 * size.pointer_width)
        self.offset_bias = nn.Parameter(torch.zeros(2 * _FARTHEST_PARENT + 1))
        self.sentence = nn.Linear(config.width, 2)
        self.need_attention = nn.Linear(config.width, 1)
        self.needs_in_context = nn.Linear(config.width, len(config.needs))
        self.needs_by_words = nn.Linear(config.width, len(config.needs), bias=False)
        """It starts as each need's mean word, which is most of what tells them apart in wording that it has not met."""

    def forward(self, inputs: ReaderInputs[Tensor]) -> ReaderOutputs[Tensor]:
        """Logits."""
        return self.read(inputs)[0]

    def read(self, inputs: ReaderInputs[Tensor]) -> tuple[ReaderOutputs[Tensor], Float[Tensor, "b p w"]]:
        """The logits, and the states that they are read from."""
        vectors = self.pieces(inputs.pieces)
        positions = self.positions(torch.arange(inputs.pieces.shape[1], device=vectors.device))
        states = self.embedding_norm(vectors + positions)
        piece_bias = mask_bias(inputs.piece_mask)
        for layer in self.layers:
            states = layer(states, piece_bias[:, None, None])
        words = states.gather(1, inputs.first_pieces[..., None].expand(-1, -1, states.shape[-1]))
        tags = self.tags(functional.gelu(self.hidden(words))).float().split(self.tag_counts, dim=-1)
        spans, target, roles, forms, numbers, relations = tags
        word_bias = mask_bias(inputs.word_mask)
        logits = ReaderOutputs(
            spans=spans,
            target=target[..., 0] + word_bias,
            roles=roles,
            forms=forms,
            numbers=numbers,
            relations=relations,
            parents=self._parents(words) + word_bias[:, None],
            needs=self._needs(vectors, states, piece_bias),
            sentence=self.sentence(states[:, 0]).float(),
        )
        return logits, states

    def _parents(self, words: Float[Tensor, "b n w"]) -> Float[Tensor, "b n n"]:
        child, parent = self.pointer(words).chunk(2, dim=-1)
        index = torch.arange(words.shape[1], device=words.device)
        offsets = (index - index[:, None]).clamp(-_FARTHEST_PARENT, _FARTHEST_PARENT) + _FARTHEST_PARENT
        return torch.as_tensor((child @ parent.mT).float() * child.shape[-1] ** -0.5 + self.offset_bias[offsets])

    def _needs(self, vectors: Tensor, states: Tensor, piece_bias: Tensor) -> Float[Tensor, "b needs"]:
        attention = (self.need_attention(states)[..., 0].float() + piece_bias).softmax(dim=-1)[:, None]
        mean_word = functional.normalize((attention @ vectors)[:, 0], dim=-1)
        by_words = _NEED_SHARPNESS * self.needs_by_words(mean_word)
        return torch.as_tensor(by_words + self.needs_in_context((attention @ states)[:, 0])).float()
