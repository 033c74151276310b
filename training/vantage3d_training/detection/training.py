"""Train the detector on real and generated scans."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch
from rich.progress import track

from vantage3d.errors import InvalidInput
from vantage3d.scene.detection.proposals import STRUCTURE
from vantage3d_training import workers
from vantage3d_training.data.folders import RESEARCH_LICENCE, is_for_tuning, licence_of, training_scans
from vantage3d_training.detection.examples import Example, cached_examples
from vantage3d_training.detection.losses import detector_losses
from vantage3d_training.detection.networks import DetectorConfig, DetectorNetworks
from vantage3d_training.fitting import Schedule, fit, mixed_precision

CHECKPOINT = "detector.pt"
_MOST_LABELS = 160
_REAL_EXAMPLES = 300
"""Few real scans are cached in several variants each, until there are about this many."""


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a run's weights."""

    data: str | None
    """A folder of real scans."""
    generated: tuple[str, ...] = ()
    """Folders of generated rooms."""
    steps: int = 6000
    seed: int = 0
    batch_patches: int = 1500
    """Rooms join a batch until it has this many patches."""
    real_share: float = 0.15
    """Of the rooms drawn, where there are both kinds."""

    @property
    def command(self) -> str:
        """The command that trains it, without the paths of this machine."""
        rooms = "".join(f" --rooms {shlex.quote(Path(folder).name)}" for folder in self.generated)
        return (
            f"vantage3d train detector{' --data DATA' * bool(self.data)}{rooms} --steps {self.steps} --seed {self.seed}"
        )


def train_detector(run_dir: Path, recipe: Recipe, *, cache: Path | None = None) -> None:
    """Train, or go on from the checkpoint in `run_dir`. Scans are turned into patches once, and kept in `cache`."""
    cache = cache or run_dir / "patches"
    real = _examples([recipe.data] if recipe.data else [], cache, are_real=True)
    generated = _examples(recipe.generated, cache, are_real=False)
    if not real and not generated:
        raise InvalidInput("There is no scan to train on: none has both a table and points in scans/train/.")
    torch.manual_seed(recipe.seed)
    device = workers.device()
    networks = DetectorNetworks(DetectorConfig(_vocabulary(real, generated)))

    def losses(step: int) -> dict[str, torch.Tensor]:
        rng = np.random.default_rng([workers.own_seed(recipe.seed), step])
        with mixed_precision(device):
            return detector_losses(networks, _batch(rng, real, generated, recipe), rng)

    folders = [Path(folder) for folder in (recipe.data, *recipe.generated) if folder]
    licences = {licence_of(folder) for folder in folders}
    scans = sum(not is_for_tuning(path.stem) for path, _ in training_scans(folders[0])) if recipe.data else 0
    description = {
        "config": {"recipe": asdict(replace(recipe, steps=0)), "network": asdict(networks.config)},  # a run may grow
        "command": recipe.command,
        "licence": RESEARCH_LICENCE if RESEARCH_LICENCE in licences else ", ".join(sorted(licences)),
        "data": f"{scans} real scans and {len(generated)} generated rooms",
    }
    schedule = Schedule(recipe.steps, rate=4e-3, weight_decay=0.05, decay=0.55, seed=recipe.seed)
    fit(networks, losses, schedule, run_dir / CHECKPOINT, description)


def _examples(folders: Sequence[str], cache: Path, *, are_real: bool) -> list[Example]:
    scans = [scan for folder in folders for scan in training_scans(Path(folder))]
    scans = [(path, rows) for path, rows in scans if not (are_real and is_for_tuning(path.stem))]
    if not scans:
        return []
    variants = int(np.clip(_REAL_EXAMPLES // len(scans), 1, 12)) if are_real else 1
    scanned = track(scans, f"Reading {'real' if are_real else 'generated'} scans")
    return [example for path, rows in scanned for example in cached_examples(path, rows, variants, cache)]


def _vocabulary(real: Sequence[Example], generated: Sequence[Example]) -> tuple[str, ...]:
    """The structure's labels, then the commonest others."""
    counts: Counter[str] = Counter()
    for examples, weight in ((real, 1), (generated, 12)):  # the variants of a real scan repeat its objects
        for example in examples:
            counts.update(dict(Counter(example.names.tolist() * weight)))
    return STRUCTURE + tuple([name for name, _ in counts.most_common() if name not in STRUCTURE][:_MOST_LABELS])


def _batch(rng: np.random.Generator, real: Sequence[Example], generated: Sequence[Example], recipe: Recipe) -> Example:
    rooms: list[Example] = []
    while sum(len(room.patches) for room in rooms) < recipe.batch_patches:
        pool = real if real and (not generated or rng.random() < recipe.real_share) else generated
        rooms.append(pool[int(rng.integers(len(pool)))].varied(rng))
    return Example.side_by_side(rooms).padded(128)  # a CPU compiles its matrix products anew for each new shape
