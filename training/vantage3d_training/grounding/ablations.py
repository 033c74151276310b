"""The rows of ViewRefer's Tables 3 and 4 and of VPP-Net's Table 5, on the compact networks."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from vantage3d import Grounder
from vantage3d.errors import InvalidInput
from vantage3d.runtime.store import ModelStore
from vantage3d_training.evaluation import benchmarks
from vantage3d_training.evaluation.asking import InProcess
from vantage3d_training.evaluation.benchmarks import Split
from vantage3d_training.fitting import Schedule
from vantage3d_training.grounding import training
from vantage3d_training.grounding.exporting import export_grounders
from vantage3d_training.grounding.stream import Stream
from vantage3d_training.models.prototypes import Pooling
from vantage3d_training.models.viewrefer import ViewReferConfig
from vantage3d_training.models.vppnet import VppNetConfig

Config = ViewReferConfig | VppNetConfig

_PARTS = (
    *("decoder", "multi_view", "inter_view_attention"),
    *("expanded_texts", "view_guided_scoring", "view_guided_context"),
)
_POOLINGS: tuple[Pooling, ...] = ("avg", "max+avg", "max")
_TECHNIQUES = ("synthetic_pretraining", "uniform_representation", "curriculum", "viewpoint_augmentation")


def _without(config: Any, *parts: str) -> Any:
    return replace(config, **dict.fromkeys(parts, False))


TABLES: dict[int, dict[str, Config]] = {
    3: {
        f"+ {_PARTS[kept - 1]}" if kept else "nothing": _without(ViewReferConfig(), *_PARTS[kept:])
        for kept in range(len(_PARTS) + 1)
    },
    4: {
        f"{pooling}, {'each token' if each else 'first token'}": ViewReferConfig(
            pooling=pooling, context_on_each_token=each
        )
        for pooling in _POOLINGS
        for each in (True, False)
    },
    5: {
        "nothing": _without(VppNetConfig(), "viewpoint_prediction", *_TECHNIQUES),
        "no viewpoint_prediction": _without(
            VppNetConfig(), "viewpoint_prediction", "synthetic_pretraining", "viewpoint_augmentation"
        ),
        **{f"no {part}": _without(VppNetConfig(), part) for part in _TECHNIQUES},
        "whole": VppNetConfig(),
    },
}
"""In each, the last row is the full model."""


@dataclass(frozen=True)
class Ablation:
    runs: Path
    """Has the word vectors and the labellers. Each row gets a folder under its `ablations`."""
    stream_of: Callable[[int], Stream]
    """By seed."""
    steps: int
    batch_size: int
    split: Split
    description: dict[str, str]

    def rows(self, table: int) -> Iterator[dict[str, Any]]:
        """Each row's figures, and the full model's once more with another seed. Finished rows are not run again."""
        rows, stream_of = [(name, config, 0) for name, config in TABLES[table].items()], cache(self.stream_of)
        for number, (name, config, seed) in enumerate([*rows, (*rows[-1][:2], 1)]):
            folder = self.runs / "ablations" / f"{self.steps}x{self.batch_size}" / f"table{table}-row{number}"
            result = folder / f"figures-every{self.split.every}.json"
            if not result.exists():
                self._train(config, stream_of(seed), Schedule(self.steps, seed=seed), folder)
                result.write_text(json.dumps(self._figures(folder, on_scanrefer=isinstance(config, VppNetConfig))))
            yield {"table": table, "row": name, "seed": seed, **json.loads(result.read_bytes())}

    def _train(self, config: Config, stream: Stream, schedule: Schedule, folder: Path) -> None:
        if not (self.runs / "labeller.pt").exists():
            raise InvalidInput(f"{self.runs} has no labeller: run `vantage3d train text` and `train labeller` first.")
        shutil.copytree(self.runs / "text", folder / "text", dirs_exist_ok=True)
        shutil.copy(self.runs / "labeller.pt", folder)
        if isinstance(config, ViewReferConfig):
            training.train_viewrefer(config, stream, schedule, folder / "viewrefer.pt", self.description)
        else:
            training.train_vppnet(config, stream, schedule, folder / "vppnet.pt", self.description)

    def _figures(self, folder: Path, *, on_scanrefer: bool) -> dict[str, float]:
        """On the table's own data set and on Nr3D, through the public pipeline. TorchScript is the quicker export."""
        with tempfile.TemporaryDirectory() as store:
            export_grounders(folder, None, ModelStore(Path(store)), "torchscript")
            with Grounder(model_store=store) as grounder:
                ask, split = InProcess(grounder, None), replace(self.split, trials=[])
                nr3d = benchmarks.referit(split, ask, name="nr3d", predicted=False)
                if on_scanrefer:
                    figures = benchmarks.scanrefer(split, ask)
                    own = {f"scanrefer_{least}": figures[f"accuracy_{least}"] for least in (0.25, 0.5)}
                else:
                    own = {"sr3d": benchmarks.referit(split, ask, name="sr3d", predicted=False)["accuracy"]}
        return own | {
            "nr3d": nr3d["accuracy"],
            "nr3d_view_dependent": nr3d["view_dependent"],
            "heading_within_45": nr3d["heading_within_45"],
        }
