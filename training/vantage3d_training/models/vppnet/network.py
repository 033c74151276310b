"""VPP-Net (Shi et al., 2024) on an object table: every object is a visual token and a query."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

from vantage3d.grounding.viewpoint_grid import CELLS, HEADINGS
from vantage3d_training.models.layers.attention import Attention, FeedForward, log_sum_exp, mask_bias
from vantage3d_training.models.layers.blocks import (
    FoundHead,
    FusionLayer,
    IntoViews,
    Memory,
    ObjectScorer,
    Sight,
    sights,
)
from vantage3d_training.models.layers.reader import Reader, Reading
from vantage3d_training.models.layers.relations import Views
from vantage3d_training.samples.batches import TensorInputs

_OTHER_HEADING_COSINE = 0.45
_GRID_WEIGHT = 0.2
"""Of the location token's own logits, beside the places from which the likely targets are seen."""
_BOX_GAIN = 0.1


@dataclass(frozen=True)
class VppNetConfig:
    width: int = 128
    heads: int = 4
    text_layers: int = 1
    encoder_layers: int = 2
    decoder_layers: int = 2
    dropout: float = 0.1
    viewpoint_prediction: bool = True
    """Without it, the decoder sees the room from its middle."""
    box_head: bool = True
    synthetic_pretraining: bool = True
    uniform_representation: bool = True
    curriculum: bool = True
    viewpoint_augmentation: bool = True


class Encoding(NamedTuple):
    objects: Float[Tensor, "b n w"]
    memory: Memory
    perspective: Float[Tensor, "b w"]
    heading_logits: Float[Tensor, "b predictions 36"]
    """After the visual and after the textual step of each layer; the last is the estimate."""
    cell_logits: Float[Tensor, "b predictions 100"]
    cells_by_object: Float[Tensor, "b n 100"]
    """Log-probabilities of where the speaker stood, were each object the target."""
    query_logits: Float[Tensor, "b n"]
    fronts: Float[Tensor, "b n 2"]
    reading: Reading


class VppNetOutput(NamedTuple):
    objects: Float[Tensor, "b n"]
    """Log-probabilities."""
    found: Float[Tensor, " b"]
    anchors: Float[Tensor, "b v n slots"]
    shifts: Float[Tensor, "b n 3"]
    """The box head's move of each centre, back in the room's axes."""
    scales: Float[Tensor, "b n 3"]
    """The logarithm of its factor on each size, likewise."""
    states: Float[Tensor, "b n w"]
    encoding: Encoding


class Predictor(nn.Module):
    """Eqs. 5 and 6 for the perspective and the location token together: read the objects, then the text."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.visual = Attention(width, heads)
        self.textual = Attention(width, heads)
        self.feed_forward = FeedForward(width)
        self.attraction = nn.Parameter(torch.linspace(1, 0, heads)[:, None, None])

    def forward(
        self,
        tokens: Float[Tensor, "b 2 w"],
        objects: Float[Tensor, "b n w"],
        likely: Float[Tensor, "b n"],
        present: Bool[Tensor, "b n"],
        memory: Memory,
    ) -> tuple[Float[Tensor, "b 2 w"], Float[Tensor, "b 2 w"]]:
        bias = self.attraction * likely.clamp(min=-8)[:, None, None] + mask_bias(present)[:, None, None]
        visual = self.visual(tokens, bias, objects)
        return visual, self.feed_forward(self.textual(visual, mask_bias(memory.present)[:, None, None], memory.tokens))


class EncoderLayer(nn.Module):
    """Eq. 3: each modality attends to itself and to the other."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.objects = FusionLayer(width, heads)
        self.text = Attention(width, heads)
        self.object_norm = nn.LayerNorm(width)
        self.text_norm = nn.LayerNorm(width)
        self.predictor = Predictor(width, heads)

    def forward(
        self, states: Float[Tensor, "b 1 n w"], pairs: Tensor, present: Bool[Tensor, "b n"], memory: Memory
    ) -> tuple[Float[Tensor, "b 1 n w"], Float[Tensor, "b n w"], Memory]:
        states = self.objects(states, pairs, present, memory)
        objects = self.object_norm(states[:, 0])
        among_words = mask_bias(memory.present)[:, None].expand(-1, memory.tokens.shape[1], -1)
        bias = torch.cat([among_words, 3 * memory.mentions.mT - 2 + mask_bias(present)[:, None]], dim=-1)
        tokens = self.text(memory.tokens, bias[:, None], torch.cat([memory.tokens, objects], dim=1))
        return states, objects, memory._replace(tokens=self.text_norm(tokens))


class StandingPlaces(nn.Module):
    """Where a speaker would stand to describe each object: two blobs on the floor, less what furniture covers."""

    cells: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("cells", torch.tensor(CELLS, dtype=torch.float32), persistent=False)
        self.blobs = nn.Linear(width, 2 * 5 + 1)
        self.shrink = nn.Parameter(torch.tensor([[0.3], [0.6]]))

    def forward(self, objects: Float[Tensor, "b n w"], inputs: TensorInputs) -> Float[Tensor, "b n 100"]:
        blocking, blobs = torch.split(self.blobs(objects).float(), [1, 2 * 5], dim=-1)
        shifts, spreads, weights = torch.split(torch.unflatten(blobs, -1, (2, 5, 1)), [2, 2, 1], dim=3)
        cells = self.cells.T * inputs.half_extent[:, None, :, None]
        centers, _, sizes, _ = torch.split(inputs.boxes[..., None], [2, 1, 2, 1], dim=2)
        outside = ((cells - centers).abs() - sizes / 2).amax(dim=2)
        covered = (torch.sigmoid(-8 * outside) * (blocking * inputs.object_mask[..., None])).sum(dim=1, keepdim=True)

        offsets = cells[:, None] - (centers[:, :, None] * (1 - self.shrink[..., None]) + shifts)
        distances = (offsets * offsets * (1.5 / 4 * spreads.clamp(-3, 3).exp())).sum(dim=3)
        densities = log_sum_exp(weights[..., 0] - 2 * (1 + distances).log(), 2)
        return torch.log_softmax(densities - covered, dim=-1)


class VppNet(nn.Module):
    headings: Tensor
    harmonics: Tensor

    def __init__(self, config: VppNetConfig) -> None:
        super().__init__()
        self.config = config
        width, heads = config.width, config.heads
        self.register_buffer("headings", torch.tensor(HEADINGS, dtype=torch.float32), persistent=False)
        angles = torch.arange(1.0, 5)[:, None] * self.headings
        self.register_buffer("harmonics", torch.cat([angles.cos(), angles.sin()]), persistent=False)
        self.reader = Reader(width, heads, config.text_layers, config.dropout)
        self.into_room = IntoViews(width)
        self.tokens = nn.Parameter(torch.randn(2, width))
        self.bounds = nn.Linear(2, width)
        self.encoder = nn.ModuleList(EncoderLayer(width, heads) for _ in range(config.encoder_layers))
        self.query_score = nn.Linear(width, 1)
        self.front = nn.Linear(width, 2)
        self.token_norm = nn.LayerNorm(width)
        self.perspective = nn.Linear(width, len(self.harmonics))
        self.location = nn.Linear(width, len(CELLS))
        self.places = StandingPlaces(width)
        self.into_observer = IntoViews(width)
        self.decoder = nn.ModuleList(FusionLayer(width, heads) for _ in range(config.decoder_layers))
        self.norm = nn.LayerNorm(width)
        self.scorer = ObjectScorer(width)
        self.box = nn.Linear(width, 6)
        self.found = FoundHead(width)

    def forward(self, inputs: TensorInputs) -> VppNetOutput:
        encoding = self.encode(inputs)
        return self.decode(inputs, encoding, *self.hypotheses(encoding))

    def encode(self, inputs: TensorInputs) -> Encoding:
        """It reads the first text alone."""
        reading = self.reader(replace(inputs, words=inputs.words[:, :1], word_mask=inputs.word_mask[:, :1]))
        return self.encode_read(inputs, reading, *sights(inputs, reading, from_the_middle(inputs)))

    def encode_read(self, inputs: TensorInputs, reading: Reading, from_middle: Sight) -> Encoding:
        memory, present = Memory(reading.text[:, 0], reading.text_present[:, 0], reading.mentions), inputs.object_mask
        states, pairs = self.into_room(reading.objects[:, None], reading, inputs, from_middle)
        tokens, predictions = self.tokens + self.bounds(inputs.half_extent.log())[:, None], []
        prior = reading.prior(inputs.candidates)
        for layer in self.encoder:
            states, objects, memory = layer(states, pairs, present, memory)
            likely = (self.query_score(objects)[..., 0].float() + prior).log_softmax(dim=-1)
            visual, tokens = layer.get_submodule("predictor")(tokens, objects, likely, present, memory)
            predictions += [visual, tokens]

        # Eqs. 7 and 8. Headings are smooth in their angle, and places lean to where the likely targets are seen from.
        perspective, location = self.token_norm(torch.stack(predictions, dim=1)).unbind(dim=2)
        heading_logits = (self.perspective(perspective).float()[..., None] * self.harmonics).sum(dim=-2)
        by_object = self.places(objects, inputs)
        cell_logits = (
            _GRID_WEIGHT * self.location(location).float()
            + log_sum_exp(likely.detach()[..., None] + by_object, 1)[:, None]
        )
        fronts = self.front(objects).float()
        return Encoding(
            states[:, 0], memory, perspective[:, -1], heading_logits, cell_logits, by_object, likely, fronts, reading
        )

    def hypotheses(self, encoding: Encoding) -> tuple[Float[Tensor, "b 2"], Float[Tensor, "b 2"]]:
        """The likeliest heading and the likeliest one far from it, with the log-probability that each is the nearer.

        The paper decodes from the first alone, and so is wrong whenever that is.
        """
        probabilities = encoding.heading_logits[:, -1].softmax(dim=-1)
        first = self.headings[probabilities.argmax(dim=-1)][:, None]
        to_first = (self.headings - first).cos()
        second = self.headings[(probabilities * (to_first < _OTHER_HEADING_COSINE)).argmax(dim=-1)][:, None]
        share = (probabilities * (to_first > (self.headings - second).cos() - 1e-3)).sum(dim=-1, keepdim=True)
        return torch.cat([first, second], dim=1), torch.cat([share, 1 - share], dim=1).clamp(min=1e-6).log()

    def decode(
        self,
        inputs: TensorInputs,
        encoding: Encoding,
        headings: Float[Tensor, "b v"],
        log_weights: Float[Tensor, "b v"],
    ) -> VppNetOutput:
        """Eq. 4 in the frame of each of the observer's headings; a known pose takes their place."""
        views = self._observers(inputs, encoding, headings)
        (sight,) = sights(inputs, encoding.reading, views)
        states, pairs = self.into_observer(encoding.objects[:, None], encoding.reading, inputs, sight)
        for layer in self.decoder:
            states = layer(states, pairs, inputs.object_mask, encoding.memory)
        states = self.norm(states)

        scores = self.scorer(states, pairs, encoding.reading, inputs)
        joint = scores.objects.log_softmax(dim=-1) + log_weights[..., None]
        found = self.found((joint.exp().detach()[..., None] * states).sum(dim=(1, 2)), encoding.reading)
        box, back = _BOX_GAIN * self.box(states[:, 0]).float() * self.config.box_head, views.axes()[:, 0].mT
        shifts = torch.cat([(box[..., :2, None] * back[:, None]).sum(dim=-2), box[..., 2:3]], dim=-1)
        scales = torch.cat([(box[..., 3:5, None] * back[:, None].square()).sum(dim=-2), box[..., 5:]], dim=-1)
        return VppNetOutput(joint.logsumexp(dim=1), found, scores.anchors, shifts, scales, states[:, 0], encoding)

    def _observers(self, inputs: TensorInputs, encoding: Encoding, headings: Float[Tensor, "b v"]) -> Views:
        """The location is the mean of its distribution: unlike the best cell, that does not jump."""
        probabilities = encoding.cell_logits[:, -1].detach().softmax(dim=-1)
        origins = (probabilities[..., None] * self.places.cells).sum(dim=1) * inputs.half_extent
        if not self.config.viewpoint_prediction:
            origins, headings = torch.zeros_like(origins), torch.zeros_like(headings)
        given = inputs.pose[:, 3:] > 0
        origins = torch.where(given, inputs.pose[:, :2], origins)[:, None].expand(-1, headings.shape[1], -1)
        return Views(origins, torch.where(given, inputs.pose[:, 2:3], headings))


def from_the_middle(inputs: TensorInputs) -> Views:
    origins = 0 * inputs.half_extent[:, None]
    return Views(origins, origins[..., 0])
