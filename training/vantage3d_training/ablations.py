"""The rows of ViewRefer's Tables 3 and 4 and of VPP-Net's Table 5, on the compact networks."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from vantage3d import Grounder
from vantage3d.errors import InvalidInput
from vantage3d.inference.store import ModelStore
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.folders import licence_of
from vantage3d_training.engine.checkpoints import Provenance
from vantage3d_training.evaluation import benchmarks
from vantage3d_training.evaluation.asking import InProcess
from vantage3d_training.evaluation.benchmarks import Split
from vantage3d_training.models import viewrefer, vppnet
from vantage3d_training.models.architecture import Architecture, GrounderRun
from vantage3d_training.models.layers.prototypes import Pooling
from vantage3d_training.models.viewrefer.network import ViewReferConfig
from vantage3d_training.models.vppnet.network import VppNetConfig
from vantage3d_training.publishing.grounders import export_grounders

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


ARCHITECTURES: dict[int, Architecture[Any]] = {
    3: viewrefer.ARCHITECTURE,
    4: viewrefer.ARCHITECTURE,
    5: vppnet.ARCHITECTURE,
}


@dataclass(frozen=True)
class Ablation:
    runs: Path
    """Has the word vectors and the labellers. Each row gets a folder under its `ablations`."""
    split: Split
    steps: int
    batch_size: int

    def rows(self, table: int) -> Iterator[dict[str, Any]]:
        """Each row's figures, and the full model's once more with another seed. Finished rows are not run again."""
        rows = [(name, config, 0) for name, config in TABLES[table].items()]
        for number, (name, config, seed) in enumerate([*rows, (*rows[-1][:2], 1)]):
            folder = self.runs / "ablations" / f"{self.steps}x{self.batch_size}" / f"table{table}-row{number}"
            result = folder / f"figures-every{self.split.every}.json"
            if not result.exists():
                self._train(ARCHITECTURES[table], config, seed, folder)
                result.write_text(json.dumps(self._figures(folder, on_scanrefer=table == 5)))
            yield {"table": table, "row": name, "seed": seed, **json.loads(result.read_bytes())}

    @cached_property
    def _corpora(self) -> tuple[Corpus, Corpus]:
        return Corpus.read(self.split.data), Corpus.read(self.split.data, set_aside=True)

    def _train(self, architecture: Architecture[Any], config: Config, seed: int, folder: Path) -> None:
        if not (self.runs / "labeller.pt").exists():
            raise InvalidInput(f"{self.runs} has no labeller: run `vantage3d train text` and `train labeller` first.")
        shutil.copytree(self.runs / "text", folder / "text", dirs_exist_ok=True)
        for labeller in self.runs.glob("labeller*.pt"):
            shutil.copy(labeller, folder)
        corpus, set_aside = self._corpora
        data = self.split.data
        provenance = Provenance(command="vantage3d train ablations", data=corpus.summary, licence=licence_of(data))
        schedule = replace(architecture.recipe.schedule, steps=self.steps, batch_size=self.batch_size, seed=seed)
        recipe = replace(architecture.recipe, network=config, schedule=schedule)
        architecture.train(recipe, GrounderRun(architecture, folder, data, corpus, set_aside, provenance))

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
