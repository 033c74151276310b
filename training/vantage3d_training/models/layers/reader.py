"""What both compact grounders start from: encoded texts and objects, with words tied to the objects they name."""

from typing import NamedTuple

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn
from torch.nn import functional

from vantage3d.language.lexicon import MEANING, MODIFIER_WEIGHT, SPELLING, WIDTH
from vantage3d.scene.object_features import FEATURES
from vantage3d_training.models.layers import relations
from vantage3d_training.models.layers.attention import PAIR_WIDTH, Attention, FeedForward, mask_bias
from vantage3d_training.samples.batches import TensorInputs

_FARTHEST_OFFSET = 12
_MATCH_WIDTH = 48
_VECTOR_SCALE = 8.0
_MATCH_PRIOR = -4
"""The logit that any one word names any one name."""
_LEAST_FIT = 0.2


class Reading(NamedTuple):
    """Each text has one more token than words: the first, which stands for the whole."""

    text: Float[Tensor, "b texts tokens w"]
    text_present: Bool[Tensor, "b texts tokens"]
    objects: Float[Tensor, "b n w"]
    pairs: Float[Tensor, "b n n p"]
    """Before their activation, so that a view's own part can be added."""
    mentions: Float[Tensor, "b n tokens"]
    """The probability that a token of the utterance names an object."""
    distractors: Float[Tensor, "b n"]
    """How far each object is of the kind that is asked for; the target is among them."""
    kinds: Float[Tensor, "b names"]
    """The logit that a name is the target's."""
    noun: Float[Tensor, "b tokens"]
    """Logits over the utterance for the word that names the target."""
    evidence: Float[Tensor, "b 4"]
    """How well the room's names answer to that word."""

    def prior(self, candidates: Float[Tensor, "b n"]) -> Float[Tensor, "b n"]:
        """What an object's kind adds to its logit."""
        return 0.5 * (self.distractors + 0.01).log() + mask_bias(candidates > 0)


class _Links(NamedTuple):
    """The last fields of a `Reading`."""

    mentions: Tensor
    distractors: Tensor
    kinds: Tensor
    noun: Tensor
    evidence: Tensor


class TextEncoder(nn.Module):
    """A convolution and a small transformer over frozen word vectors."""

    def __init__(self, width: int, heads: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.embed = nn.Linear(WIDTH, width)
        self.convolve = nn.Linear(3 * width, width)
        self.first = nn.Parameter(torch.randn(width) * 0.5)
        offsets = torch.arange(-_FARTHEST_OFFSET, _FARTHEST_OFFSET + 1.0)
        slopes = 0.6 ** torch.arange(heads * 1.0) * 0.5
        leaning = 1.5 * offsets.sign()[:, None] * (torch.arange(heads) % 2 - 0.5)
        self.offset_bias = nn.Parameter((leaning - offsets.abs()[:, None] * slopes).repeat(layers, 1, 1))
        self.position = nn.Parameter(torch.randn(_FARTHEST_OFFSET + 1, width) * 0.2)
        self.attention = nn.ModuleList(Attention(width, heads) for _ in range(layers))
        self.feed_forward = nn.ModuleList(FeedForward(width) for _ in range(layers))
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width)

    def forward(
        self, words: Float[Tensor, "b words d"], present: Bool[Tensor, "b words"]
    ) -> tuple[Float[Tensor, "b tokens w"], Bool[Tensor, "b tokens"]]:
        states = self.dropout(self.embed(words * _VECTOR_SCALE).float()) * present[..., None]
        padded = functional.pad(states, (0, 0, 1, 1))
        states = states + self.convolve(torch.cat([padded[:, :-2], states, padded[:, 2:]], dim=-1)).relu()
        states = torch.cat([self.first.expand(states.shape[0], 1, -1), states], dim=1)
        present = torch.cat([torch.ones_like(present[:, :1]), present], dim=1)
        index = torch.arange(states.shape[1], device=words.device)
        states = states + self.position[index.clamp(max=_FARTHEST_OFFSET)]
        offsets = (index - index[:, None]).clamp(-_FARTHEST_OFFSET, _FARTHEST_OFFSET) + _FARTHEST_OFFSET
        for layer, (attention, feed_forward) in enumerate(zip(self.attention, self.feed_forward, strict=True)):
            bias = self.offset_bias[layer][offsets].permute(2, 0, 1) + mask_bias(present)[:, None, None]
            states = feed_forward(attention(states, bias))
        return self.dropout(self.norm(states)), present


def name_likeness(
    words: Float[Tensor, "b words d"], names: Float[Tensor, "b names d"]
) -> Float[Tensor, "b tokens 8 names"]:
    """Cosines, in meaning and in spelling, of each name with each word and with the best phrase around it."""
    halves = words.new_tensor([[1] * MEANING + [0] * SPELLING, [0] * MEANING + [1] * SPELLING])
    before = functional.pad(words, (0, 0, 2, 0))
    of_two = words + MODIFIER_WEIGHT * before[:, 1:-1]
    phrases = torch.stack([words, of_two, of_two + MODIFIER_WEIGHT**2 * before[:, :-2]], dim=1)
    products = phrases @ (halves[:, None] * names[:, None]).flatten(1, 2).mT[:, None]
    products = torch.unflatten(products, -1, (2, -1))  # batch, span, word, half, name
    single, longer = torch.split(products, [1, 2], dim=1)
    own_length, lengths = torch.split((phrases * phrases @ halves.T).sqrt()[..., None], [1, 2], dim=1)
    ending = longer * (own_length.sign() / lengths.clamp(min=0.5))
    after = functional.pad(ending, (0, 0, 0, 0, 0, 2))
    best = torch.cat([single, ending, after[:, :, 1:-1], after[:, 1:, 2:]], dim=1).amax(dim=1)[..., None, :]
    steep = best * best.new_tensor([[2.5], [10]]) - best.new_tensor([[1.5], [9]])
    features = torch.cat([single[:, 0, :, :, None], best, steep.relu()], dim=-2)
    return functional.pad(features.flatten(2, 3), (0, 0, 0, 0, 1, 0))


class Reader(nn.Module):
    def __init__(self, width: int, heads: int, text_layers: int, dropout: float) -> None:
        super().__init__()
        self.text = TextEncoder(width, heads, text_layers, dropout)
        self.name = nn.Linear(WIDTH, width)
        self.name_key = nn.Linear(width, _MATCH_WIDTH)
        self.word_key = nn.Linear(width, _MATCH_WIDTH + 2)
        self.likeness = nn.Parameter(torch.tensor([2.0, 2, 2, 1, 1, 1, 1, 0.5]))
        self.kind = nn.Parameter(torch.tensor([1.0, 0.5, 0.0]))
        self.traits = nn.Sequential(  # the name that released weights have
            nn.Linear(len(FEATURES) + relations.STANDING_FEATURES, width), nn.ReLU(), nn.Linear(width, width)
        )
        self.context = nn.Linear(width, width)
        self.pairs = nn.Linear(relations.PAIR_FEATURES + relations.DISTRACTOR_PAIR_FEATURES, PAIR_WIDTH)

    def forward(self, inputs: TensorInputs) -> Reading:
        encoded = self.text(inputs.words.flatten(0, 1), inputs.word_mask.flatten(0, 1))
        text, present = (each.unflatten(0, inputs.words.shape[:2]) for each in encoded)
        names = self.name(inputs.names * _VECTOR_SCALE)
        word_keys = self.word_key(text[:, 0]).float()
        name_keys = self.name_key(names).float()
        with torch.autocast(text.device.type, enabled=False):
            links = self._link(inputs, word_keys, name_keys, present[:, 0])
            spacing = relations.Spacing.of(inputs.boxes)
            landmarks = links.mentions.amax(dim=-1).detach().square() * (1 - links.distractors)
            standing = relations.standing_features(spacing, inputs.features, links.distractors, landmarks)
            pairs = [
                relations.pair_features(spacing),
                relations.distractor_pair_features(spacing, links.distractors, inputs.probabilities),
            ]
        context = links.mentions @ text[:, 0] / (links.mentions.sum(dim=-1, keepdim=True) + 0.5)
        objects = self.traits(torch.cat([inputs.features, standing], dim=-1))
        objects = objects + inputs.probabilities @ names + self.context(context)
        return Reading(text, present, objects.float(), self.pairs(torch.cat(pairs, dim=-1)), *links)

    def _link(self, inputs: TensorInputs, word_keys: Tensor, name_keys: Tensor, present: Tensor) -> _Links:
        """Tie the utterance's words to the room's names."""
        likeness = name_likeness(inputs.words[:, 0], inputs.names)
        learned = word_keys[..., 2:] @ name_keys.mT * _MATCH_WIDTH**-0.5
        match_logits = (self.likeness[:, None] * likeness).sum(dim=-2) + learned + word_keys[..., 1:2] + _MATCH_PRIOR
        mentions = inputs.probabilities @ (match_logits.sigmoid() * present[..., None]).mT
        noun = word_keys[..., 0] + mask_bias(present)
        pointer = noun.softmax(dim=-1)[:, None]
        named = (pointer @ match_logits)[:, 0] + learned[:, 0]
        # "Chair" means an armchair where the room has no plain chair, so a name is also judged against the best.
        padding = mask_bias(inputs.name_mask)
        best = (named + padding).amax(dim=-1, keepdim=True)
        kinds = self.kind[0] * named + self.kind[1] * (named - best) + self.kind[2]
        fit = (inputs.probabilities @ kinds.sigmoid()[..., None])[..., 0] * inputs.candidates
        strongest = fit.amax(dim=-1, keepdim=True)
        distractors = (fit / strongest.clamp(min=_LEAST_FIT).sqrt()).detach()
        exact = ((pointer @ likeness[:, :, 1])[:, 0] + padding).amax(dim=-1, keepdim=True)
        evidence = torch.cat([best / 4, strongest, (strongest + 1e-3).log() / 3, exact], dim=-1)
        return _Links(mentions, distractors, kinds, noun, evidence)
