"""VPP-Net (Shi et al., 2024) as published: BUTD-DETR, with the viewpoint predicted between encoder and decoder."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional

from vantage3d.grounding.features import MAX_TOKENS
from vantage3d.grounding.point_sets import Sampling
from vantage3d.grounding.viewpoint_grid import CELLS, HEADINGS
from vantage3d.language.lexicon import WIDTH
from vantage3d_training.models.layers.attention import Attention, FeedForward, mask_bias
from vantage3d_training.models.layers.pointnet import SceneEncoder, gathered
from vantage3d_training.models.layers.pretrained import PretrainedEncoder
from vantage3d_training.models.layers.relations import Views
from vantage3d_training.samples.batches import TensorInputs

_ALIGNED_WIDTH = 64
_GAIN = 0.2
"""On what each attention and feed-forward adds. At 1, the layers wash out all that tells one seed from another."""


@dataclass(frozen=True)
class PaperVppNetConfig:
    text_encoder: str = "FacebookAI/roberta-base"
    text_layers: int = 12
    width: int = 288
    heads: int = 8
    encoder_layers: int = 6
    decoder_layers: int = 6
    feed_forward: int = 256
    channels: int = 64
    """Of PointNet++'s first layer."""
    points: int = 50_000
    seeds: int = 1024
    queries: int = 256
    training_objects: int = 128
    most_objects: int = 128
    dropout: float = 0.1
    viewpoint_prediction: bool = True
    synthetic_pretraining: bool = True
    uniform_representation: bool = True
    curriculum: bool = True
    viewpoint_augmentation: bool = True

    @property
    def sampling(self) -> Sampling:
        seeds = self.seeds
        levels = ((2 * seeds, 0.2, 64), (seeds, 0.4, 32), (seeds // 2, 0.8, 16), (seeds // 4, 1.2, 16))
        return Sampling(self.points, levels, per_object=False)


class Streams(NamedTuple):
    """The three modalities, and the biases that hide their padding."""

    visual: Float[Tensor, "b seeds w"]
    text: Float[Tensor, "b t w"]
    boxes: Float[Tensor, "b n w"]
    text_bias: Float[Tensor, "b 1 1 t"]
    box_bias: Float[Tensor, "b 1 1 n"]


class QueryOutputs(NamedTuple):
    """Of the proposals and of each decoder layer, in the room's axes."""

    boxes: Float[Tensor, "b layers q 6"]
    token_logits: Float[Tensor, "b layers q tokens"]
    """Which token names each query's box. The last class is "none"."""
    aligned: Float[Tensor, "b layers q a"]


class PaperVppNetOutput(NamedTuple):
    queries: QueryOutputs
    states: Float[Tensor, "b q w"]
    aligned_text: Float[Tensor, "b t a"]
    seeds: Float[Tensor, "b seeds 3"]
    seed_logits: Float[Tensor, "b seeds"]
    heading_logits: Float[Tensor, "b predictions 36"]
    cell_logits: Float[Tensor, "b predictions 100"]
    perspective: Float[Tensor, "b w"]


def _embedding(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, width))


def _feed_forward(config: PaperVppNetConfig) -> nn.Module:
    return nn.Sequential(FeedForward(config.width, config.feed_forward, _GAIN), nn.LayerNorm(config.width))


def _token_priors() -> Float[Tensor, " tokens"]:
    """Nearly every query has no box, and few texts reach a late token. Thousands of steps would learn only that."""
    return torch.cat([4 - 1.5 * torch.arange(MAX_TOKENS).log1p(), torch.tensor([8.0])])


class PaperPredictor(nn.Module):
    """Eqs. 5 and 6, for the location or for the perspective."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.visual, self.textual = Attention(width, heads), Attention(width, heads)

    def forward(self, token: Float[Tensor, "b 1 w"], streams: Streams) -> Float[Tensor, "b 2 w"]:
        visual = self.visual(token, token.new_zeros(1), streams.visual)
        return torch.cat([visual, self.textual(visual, streams.text_bias, streams.text)], dim=1)


class PaperEncoderLayer(nn.Module):
    """Eq. 3, and BUTD-DETR's attention to the detected boxes."""

    def __init__(self, config: PaperVppNetConfig) -> None:
        super().__init__()
        width, heads = config.width, config.heads
        self.visual, self.text, self.to_visual, self.to_text, self.to_boxes = (
            Attention(width, heads, _GAIN) for _ in range(5)
        )
        self.visual_out, self.text_out = _feed_forward(config), _feed_forward(config)
        self.location, self.perspective = PaperPredictor(width, heads), PaperPredictor(width, heads)

    def forward(self, streams: Streams, location: Tensor, perspective: Tensor) -> tuple[Streams, Tensor, Tensor]:
        everywhere = streams.text_bias.new_zeros(1)
        visual, text = self.visual(streams.visual, everywhere), self.text(streams.text, streams.text_bias)
        fused = self.to_boxes(self.to_text(visual, streams.text_bias, text), streams.box_bias, streams.boxes)
        streams = streams._replace(
            visual=self.visual_out(fused), text=self.text_out(self.to_visual(text, everywhere, visual))
        )
        return streams, self.location(location, streams), self.perspective(perspective, streams)


class DecoderLayer(nn.Module):
    def __init__(self, config: PaperVppNetConfig) -> None:
        super().__init__()
        self.position = _embedding(6, config.width)
        self.own, self.to_text, self.to_boxes, self.to_visual = (
            Attention(config.width, config.heads, _GAIN) for _ in range(4)
        )
        self.out = _feed_forward(config)

    def forward(self, queries: Float[Tensor, "b q w"], boxes: Float[Tensor, "b q 6"], streams: Streams) -> Tensor:
        everywhere = streams.text_bias.new_zeros(1)
        queries = self.to_text(self.own(queries + self.position(boxes), everywhere), streams.text_bias, streams.text)
        queries = self.to_visual(self.to_boxes(queries, streams.box_bias, streams.boxes), everywhere, streams.visual)
        return torch.as_tensor(self.out(queries))


class PaperVppNet(nn.Module):
    headings: Tensor
    cells: Tensor
    token_priors: Tensor

    def __init__(self, config: PaperVppNetConfig, text: PretrainedEncoder, classes: int) -> None:
        super().__init__()
        self.config, self.text, width = config, text.requires_grad_(False), config.width
        self.register_buffer("headings", torch.tensor(HEADINGS, dtype=torch.float32), persistent=False)
        self.register_buffer("cells", torch.tensor(CELLS, dtype=torch.float32), persistent=False)
        self.register_buffer("token_priors", _token_priors(), persistent=False)
        self.backbone = SceneEncoder(config.sampling, config.channels, width)
        self.text_out = nn.Sequential(nn.Linear(text.width, width), nn.LayerNorm(width), nn.Dropout(config.dropout))
        self.seed_position, self.box_position = _embedding(3, width), _embedding(6, width)
        self.box_name = nn.Linear(WIDTH, width)
        self.first_location, self.first_perspective = nn.Linear(2, width), nn.Parameter(torch.randn(1, 1, width))
        self.encoder = nn.ModuleList(PaperEncoderLayer(config) for _ in range(config.encoder_layers))
        self.location = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, len(CELLS)))
        self.perspective = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, len(HEADINGS)))
        self.seed_score = nn.Sequential(_embedding(width, width), nn.ReLU(), nn.Linear(width, 1))
        self.decoder = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 6 + MAX_TOKENS + 1))
            for _ in range(config.decoder_layers + 1)
        )
        self.align_queries, self.align_text = (
            nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, _ALIGNED_WIDTH)) for _ in range(2)
        )

    def forward(self, inputs: TensorInputs) -> PaperVppNetOutput:
        assert inputs.points is not None and inputs.groups is not None
        assert inputs.tokens is not None and inputs.token_mask is not None
        seeds, features = self.backbone(inputs.points[:, 0], inputs.groups[:, 0])
        mask, names = inputs.token_mask[:, 0], self.box_name(inputs.probabilities @ inputs.names)
        streams = Streams(
            visual=features + self.seed_position(seeds),
            text=self.text_out(self.text.eval()(inputs.tokens[:, 0], mask)),
            boxes=names + self.box_position(inputs.boxes),
            text_bias=mask_bias(mask > 0)[:, None, None],
            box_bias=mask_bias(inputs.object_mask)[:, None, None],
        )
        locations = [self.first_location(inputs.half_extent)[:, None]]
        perspectives = [self.first_perspective.expand_as(locations[0])]
        for layer in self.encoder:
            streams, location, perspective = layer(streams, locations[-1][:, -1:], perspectives[-1][:, -1:])
            locations.append(location)
            perspectives.append(perspective)
        cell_logits = self.location(torch.cat(locations[1:], dim=1)).float()  # Eq. 7
        heading_logits = self.perspective(torch.cat(perspectives[1:], dim=1)).float()  # Eq. 8

        observer = self._observer(inputs, cell_logits[:, -1], heading_logits[:, -1])
        seed_logits, seen = self.seed_score(streams.visual)[..., 0].float(), _into(observer, seeds)
        chosen = seed_logits.topk(self.config.queries).indices[..., None]
        queries, places = gathered(streams.visual, chosen)[:, :, 0], gathered(seen, chosen)[:, :, 0]
        streams = streams._replace(
            visual=streams.visual + self.seed_position(seen),
            boxes=names + self.box_position(_into(observer, inputs.boxes)),
        )
        states, outputs = self._decode(queries, places, streams)
        outputs = outputs._replace(boxes=_out_of(observer, outputs.boxes.flatten(1, 2)).view_as(outputs.boxes))
        text = functional.normalize(self.align_text(streams.text).float(), dim=-1)
        return PaperVppNetOutput(
            outputs, states, text, seeds, seed_logits, heading_logits, cell_logits, perspectives[-1][:, -1]
        )

    def _observer(self, inputs: TensorInputs, cell_logits: Tensor, heading_logits: Tensor) -> Views:
        """The likeliest location and perspective, or a known pose."""
        origin = self.cells[cell_logits.argmax(dim=-1)] * inputs.half_extent
        predicted = torch.cat([origin, self.headings[heading_logits.argmax(dim=-1)][:, None]], dim=-1)
        pose = torch.where(inputs.pose[:, 3:] > 0, inputs.pose[:, :3], predicted * self.config.viewpoint_prediction)
        return Views(pose[:, None, :2], pose[:, 2:])

    def _decode(self, queries: Tensor, places: Float[Tensor, "b q 3"], streams: Streams) -> tuple[Tensor, QueryOutputs]:
        """Eq. 4, in the observer's frame."""
        boxes, logits, aligned = list[Tensor](), [], []
        for layer, head in zip([None, *self.decoder], self.heads, strict=True):
            if layer is not None:
                queries = layer(queries, boxes[-1].detach(), streams)
            values = head(queries).float()
            boxes.append(torch.cat([places + values[..., :3], functional.softplus(values[..., 3:6])], dim=-1))
            logits.append(values[..., 6:] + self.token_priors)
            aligned.append(functional.normalize(self.align_queries(queries).float(), dim=-1))
        return queries, QueryOutputs(torch.stack(boxes, dim=1), torch.stack(logits, dim=1), torch.stack(aligned, dim=1))


def _into(observer: Views, values: Float[Tensor, "b n k"]) -> Float[Tensor, "b n k"]:
    """Eq. 1 on x and y, translating first. Sizes stay along the room's axes, where boxes are tight."""
    places = ((values[..., :2] - observer.origins)[..., None] * observer.axes()).sum(dim=-2)
    return torch.cat([places, values[..., 2:]], dim=-1)


def _out_of(observer: Views, values: Float[Tensor, "b n k"]) -> Float[Tensor, "b n k"]:
    places = (values[..., None, :2] * observer.axes()).sum(dim=-1) + observer.origins
    return torch.cat([places, values[..., 2:]], dim=-1)
