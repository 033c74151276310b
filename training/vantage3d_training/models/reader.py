"""What both compact grounders start from: encoded texts and objects, with words tied to the objects they name."""

from typing import NamedTuple

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn
from torch.nn import functional

from vantage3d.language.lexicon import MEANING, MODIFIER_WEIGHT, SPELLING, WIDTH
from vantage3d.runtime.layout import TRAITS
from vantage3d_training.models import relations
from vantage3d_training.models.attention import PAIR_WIDTH, Attention, FeedForward, mask_bias

_FARTHEST_OFFSET = 12
_MATCH_WIDTH = 48
_VECTOR_SCALE = 8.0


class Batch(NamedTuple):
    """Questions as `vantage3d.runtime.question.Inputs` describes them, padded with zeros."""

    words: Float[Tensor, "b texts words d"]
    text_views: Float[Tensor, "b texts"]
    names: Float[Tensor, "b names d"]
    chances: Float[Tensor, "b n names"]
    boxes: Float[Tensor, "b n 6"]
    traits: Float[Tensor, "b n t"]
    candidates: Float[Tensor, "b n"]
    reach: Float[Tensor, "b 2"]
    pose: Float[Tensor, "b 4"]

    @property
    def present(self) -> Bool[Tensor, "b n"]:
        return self.boxes[..., 5] > 0


class Reading(NamedTuple):
    """Each text has one more token than words: the first, which stands for the whole."""

    text: Float[Tensor, "b texts tokens w"]
    text_present: Bool[Tensor, "b texts tokens"]
    objects: Float[Tensor, "b n w"]
    pairs: Float[Tensor, "b n n p"]
    """Before their activation, so that a view's own part can be added."""
    mentions: Float[Tensor, "b n tokens"]
    """The chance that a token of the utterance names an object."""
    rivals: Float[Tensor, "b n"]
    kinds: Float[Tensor, "b names"]
    """The logit that a name is the target's."""
    noun: Float[Tensor, "b tokens"]
    """Logits over the utterance for the word that names the target."""
    evidence: Float[Tensor, "b 4"]
    """How well the room's names answer to that word."""


def _shifted(tokens: Tensor, by: int) -> Tensor:
    """Along the last axis but one, with zeros coming in."""
    padded = functional.pad(tokens, (0, 0, max(by, 0), max(-by, 0)))
    return padded[..., :-by, :] if by > 0 else padded[..., -by:, :]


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
        self, words: Float[Tensor, "b words d"]
    ) -> tuple[Float[Tensor, "b tokens w"], Bool[Tensor, "b tokens"]]:
        present = words[..., MEANING:].abs().amax(dim=-1) > 0
        states = self.dropout(self.embed(words * _VECTOR_SCALE).float()) * present[..., None]
        states = states + self.convolve(torch.cat([_shifted(states, 1), states, _shifted(states, -1)], dim=-1)).relu()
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
) -> Float[Tensor, "b tokens names 8"]:
    """Cosines, in meaning and in spelling, of each name with each word and with the best phrase around it."""
    features = []
    for word_part, name_part in zip(
        *(torch.split(each, [MEANING, SPELLING], -1) for each in (words, names)), strict=True
    ):
        single = word_part @ name_part.mT
        products, phrase, best = single, word_part, single
        for reach in (1, 2):
            products = products + MODIFIER_WEIGHT**reach * _shifted(single, reach)
            phrase = phrase + MODIFIER_WEIGHT**reach * _shifted(word_part, reach)
            cosine = (
                products / phrase.norm(dim=-1, keepdim=True).clamp(min=0.5) * (word_part != 0).any(-1, keepdim=True)
            )
            for back in range(reach + 1):
                best = torch.maximum(best, _shifted(cosine, -back))
        features += [single, best, (2.5 * best - 1.5).relu(), (10 * best - 9).relu()]
    return functional.pad(torch.stack(features, dim=-1), (0, 0, 0, 0, 1, 0))


class Reader(nn.Module):
    def __init__(self, width: int, heads: int, text_layers: int, dropout: float) -> None:
        super().__init__()
        self.text = TextEncoder(width, heads, text_layers, dropout)
        self.name = nn.Linear(WIDTH, width)
        self.name_key = nn.Linear(width, _MATCH_WIDTH)
        self.word_key = nn.Linear(width, _MATCH_WIDTH + 2)
        self.likeness = nn.Parameter(torch.tensor([2.0, 2, 2, 1, 1, 1, 1, 0.5]))
        self.kind = nn.Parameter(torch.tensor([1.0, 0.5, 0.0]))
        self.traits = nn.Sequential(
            nn.Linear(len(TRAITS) + relations.STANDING_FEATURES, width), nn.ReLU(), nn.Linear(width, width)
        )
        self.context = nn.Linear(width, width)
        self.pairs = nn.Linear(relations.PAIR_FEATURES + relations.RIVAL_PAIR_FEATURES, PAIR_WIDTH)

    def forward(self, batch: Batch) -> Reading:
        text, present = (each.unflatten(0, batch.words.shape[:2]) for each in self.text(batch.words.flatten(0, 1)))
        names = self.name(batch.names * _VECTOR_SCALE)
        word_keys, name_keys = self.word_key(text[:, 0]).float(), self.name_key(names).float()

        with torch.autocast(text.device.type, enabled=False):
            likeness = name_likeness(batch.words[:, 0], batch.names)
            learned = word_keys[..., 2:] @ name_keys.mT * _MATCH_WIDTH**-0.5
            naming = (likeness * self.likeness).sum(dim=-1) + learned + word_keys[..., 1:2] - 4
            mentions = batch.chances @ (naming.sigmoid() * present[:, 0, :, None]).mT
            noun = word_keys[..., 0] + mask_bias(present[:, 0])
            pointer = noun.softmax(dim=-1)[:, None]
            named = (pointer @ naming)[:, 0] + learned[:, 0]
            # "Chair" means an armchair where the room has no plain chair, so a name is also judged against the best.
            unused = mask_bias(batch.chances.amax(dim=1) > 0)
            best = (named + unused).amax(dim=-1, keepdim=True)
            kinds = self.kind[0] * named + self.kind[1] * (named - best) + self.kind[2]
            fit = (batch.chances @ kinds.sigmoid()[..., None])[..., 0] * batch.candidates
            strongest = fit.amax(dim=-1, keepdim=True)
            rivals = (fit / strongest.clamp(min=0.2).sqrt()).detach()
            exact = ((pointer @ likeness[..., 1])[:, 0] + unused).amax(dim=-1, keepdim=True)
            evidence = torch.cat([best / 4, strongest, (strongest + 1e-3).log() / 3, exact], dim=-1)

            gap = relations.gaps(batch.boxes)
            landmarks = mentions.amax(dim=-1).detach().square() * (1 - rivals)
            standing = relations.standing_features(batch.boxes, batch.traits, gap, rivals, landmarks)
            pairs = [relations.pair_features(batch.boxes), relations.rival_pair_features(gap, rivals, batch.chances)]

        context = mentions @ text[:, 0] / (mentions.sum(dim=-1, keepdim=True) + 0.5)
        objects = (
            self.traits(torch.cat([batch.traits, standing], dim=-1)) + batch.chances @ names + self.context(context)
        )
        pair_states = self.pairs(torch.cat(pairs, dim=-1))
        return Reading(text, present, objects.float(), pair_states, mentions, rivals, kinds, noun, evidence)
