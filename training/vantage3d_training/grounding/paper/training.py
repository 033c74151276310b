"""Training the `paper` configurations on their published schedules."""

import math
import random
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from vantage3d.language.lexicon import Lexicon
from vantage3d.runtime.floor import HEADINGS
from vantage3d.runtime.paper_inputs import PaperReader
from vantage3d_training import workers
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.fitting import Schedule, fit, mixed_precision
from vantage3d_training.grounding.corpus import Corpus
from vantage3d_training.grounding.paper.batch import PaperBatch, PaperTruth
from vantage3d_training.grounding.paper.losses import PaperVppNetLoss, viewrefer_losses
from vantage3d_training.grounding.paper.samples import PaperSamples, a_few
from vantage3d_training.grounding.paper.text import TextEncoder
from vantage3d_training.grounding.paper.viewrefer import PaperViewRefer, PaperViewReferConfig
from vantage3d_training.grounding.paper.vppnet import PaperVppNet, PaperVppNetConfig
from vantage3d_training.grounding.turning import QuarterTurns
from vantage3d_training.synthesis.viewpoints import synthesize_viewpoint

BATCH_SIZE = 24
_VIEWREFER_EPOCHS = 100
_VPPNET_EPOCHS = 300
"""Half of them on synthetic samples alone."""
_CURRICULUM = (40 / _VPPNET_EPOCHS, 110 / _VPPNET_EPOCHS)
_TRIES_OF_A_SYNTHETIC_SAMPLE = 20


@dataclass(frozen=True)
class PublishedSchedule(Schedule):
    """AdamW. After the first `1 - decay` of the steps, the rates fall by 0.65 for each tenth of the run."""

    other_rates: Mapping[str, float] = field(default_factory=dict)
    """For the weights whose names begin so."""

    def factor(self, step: int) -> float:
        return float(0.65 ** max(0, math.ceil(10 * ((step + 1) / self.steps - 1 + self.decay) - 1e-9)))

    def optimizers(self, model: nn.Module) -> list[Optimizer]:
        groups: dict[float, list[Tensor]] = {}
        for name, weight in model.named_parameters():
            rate = next((rate for start, rate in self.other_rates.items() if name.startswith(start)), self.rate)
            groups.setdefault(rate, []).extend([weight] * weight.requires_grad)
        listed = [{"params": weights, "lr": rate} for rate, weights in groups.items() if weights]
        return [torch.optim.AdamW(listed, weight_decay=self.weight_decay, fused=True)]


@dataclass(frozen=True)
class PaperRun:
    corpus: Corpus
    data: Path
    lexicon: Lexicon
    path: Path
    description: Mapping[str, Any]
    steps: int | None = None
    """By default the paper's epochs."""
    batch_size: int = BATCH_SIZE
    seed: int = 0
    overfit: int | None = None
    """Learn only so many utterances, with no augmentation or synthetic sample: the check that a network can learn."""

    def begin(
        self, config: PaperViewReferConfig | PaperVppNetConfig
    ) -> tuple[TextEncoder, PaperSamples, dict[str, Any]]:
        """The pretrained encoder, the samples, and what a checkpoint needs to be exported with no download."""
        torch.manual_seed(self.seed)
        text = TextEncoder.download(config.text_encoder, config.text_layers)
        paper = {
            "sampling": asdict(config.sampling),
            "most_objects": config.most_objects,
            "classes": len(self.corpus.classes),
            "text_encoder": text.config,
        }
        reader = PaperReader(paper, text.tokenizer.encode())
        samples = PaperSamples(self.corpus, self.data, self.lexicon, reader, config.training_objects)
        if self.overfit:
            samples.utterances = a_few(samples.utterances, self.overfit)
        data = f"{len(samples.utterances)} utterances about scans with points"
        described = {**self.description, "data": data, "config": asdict(config), "paper": paper}
        return text.encoder, samples, {**described, "tokenizer": text.tokenizer}

    def length(self, samples: PaperSamples, epochs: int) -> int:
        return self.steps or math.ceil(epochs * len(samples.utterances) / (self.batch_size * workers.count()))

    def draw(self, samples: PaperSamples, step: int) -> tuple[list[Utterance], random.Random]:
        rng = random.Random(f"{workers.own_seed(self.seed)} {step}")
        return rng.sample(samples.utterances, min(self.batch_size, len(samples.utterances))), rng


def train_paper_viewrefer(config: PaperViewReferConfig, run: PaperRun) -> None:
    text, samples, description = run.begin(config)
    network = PaperViewRefer(config, text, len(run.corpus.classes))

    def losses(step: int) -> Mapping[str, Tensor]:
        batch, truth = samples.batch(*run.draw(samples, step), augment=not run.overfit)
        if not run.overfit:
            batch, truth = _turned(batch, truth, torch.randint(4, (len(batch.boxes),)))
        with mixed_precision(workers.device()):
            output = network(batch)
        return viewrefer_losses(output, truth)

    slower = {"network.fusion": 5e-5, "network.text.": 5e-5}
    schedule = PublishedSchedule(run.length(samples, _VIEWREFER_EPOCHS), 5e-4, 1e-3, 0.6, run.seed, other_rates=slower)
    fit(nn.ModuleDict({"network": network}), losses, schedule, run.path, description)


def train_paper_vppnet(config: PaperVppNetConfig, run: PaperRun) -> None:
    text, samples, description = run.begin(config)
    network, steps = PaperVppNet(config, text, len(run.corpus.classes)), run.length(samples, _VPPNET_EPOCHS)
    criterion = PaperVppNetLoss(
        config.width,
        len(run.corpus.classes),
        run.corpus.instances,
        viewpoint=config.viewpoint_prediction,
        uniform=config.uniform_representation,
    )

    def once(batch: PaperBatch, truth: PaperTruth) -> tuple[dict[str, Tensor], Tensor]:
        with mixed_precision(workers.device()):
            output = network(batch)
        return criterion(batch, output, truth), output.heading_logits[:, -1].argmax(dim=-1)

    def losses(step: int) -> Mapping[str, Tensor]:
        (utterances, rng), done, (start, end) = run.draw(samples, step), step / steps, _CURRICULUM
        if run.overfit:
            return once(*samples.batch(utterances, rng, augment=False))[0]
        share = (1 if config.synthetic_pretraining and done < 0.5 else 0.5) * config.viewpoint_prediction
        utterances = [_synthetic(samples, rng) or said if rng.random() < share else said for said in utterances]
        drop = config.curriculum * min(1, max(0, (end - done) / (end - start)))
        batch, truth = samples.batch(utterances, rng, augment=True, drop=drop)
        parts, headings = once(batch, truth)
        if not config.viewpoint_augmentation:
            return parts
        again, _ = once(*_turned(batch, truth, -(headings * 4 / len(HEADINGS)).round().long()))
        return {name: (value + again[name]) / 2 for name, value in parts.items()}

    schedule = PublishedSchedule(steps, 2e-4, 5e-4, 0, run.seed, 0.1, other_rates={"network.backbone": 2e-3})
    fit(nn.ModuleDict({"network": network, "criterion": criterion}), losses, schedule, run.path, description)


def _synthetic(samples: PaperSamples, rng: random.Random) -> Utterance | None:
    tries = (synthesize_viewpoint(rng.choice(samples.rooms), rng) for _ in range(_TRIES_OF_A_SYNTHETIC_SAMPLE))
    return next(filter(None, tries), None)


def _turned(batch: PaperBatch, truth: PaperTruth, quarters: Tensor) -> tuple[PaperBatch, PaperTruth]:
    """Turning changes no distance, so the sampling holds."""
    turn = QuarterTurns(quarters)
    return (
        batch._replace(points=turn.vectors(batch.points), boxes=turn.boxes(batch.boxes), reach=turn.reach(batch.reach)),
        truth._replace(
            headings=turn.headings(truth.headings), cells=turn.cells(truth.cells), mentioned=turn.boxes(truth.mentioned)
        ),
    )
