"""What a grounder's folder provides, and the scaffold that trains any of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn

from vantage3d.grounding.features import Featurizer
from vantage3d.grounding.interface import GroundingInputs, NetworkOutputs
from vantage3d.inference.padding import present_fields
from vantage3d.language.lexicon import Lexicon
from vantage3d.scene.labeller import Labeller
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.engine import loop
from vantage3d_training.engine.checkpoints import Provenance, RunInfo
from vantage3d_training.engine.recipes import Recipe, as_json
from vantage3d_training.export.example_inputs import grounder_examples
from vantage3d_training.export.exportable import Exportable, Tensors
from vantage3d_training.models.labeller.export import LABELLER
from vantage3d_training.models.labeller.training import fold_labellers, load_labeller
from vantage3d_training.models.text.training import load_lexicon
from vantage3d_training.samples.batches import Batch, TensorInputs, field_axes
from vantage3d_training.samples.loader import Samples, load_batches
from vantage3d_training.samples.validation import validation_batches

TABLE_INPUTS = tuple(each.name for each in fields(GroundingInputs) if each.default is not None)
"""Every input that needs no tokenizer and no points."""

OwnRecipe = TypeVar("OwnRecipe", bound="GrounderRecipe")


@dataclass(frozen=True)
class GrounderRecipe(Recipe):
    network: Any
    """A dataclass, from which the network is built."""


@dataclass(frozen=True)
class Architecture(Generic[OwnRecipe]):
    """A kind of grounding network. Each is the `ARCHITECTURE` of a folder beside this file."""

    name: str
    """As its manifests say."""
    model: str
    """Its name in a store, and its subcommand of `vantage3d train`."""
    configuration: str
    """The `--config` that picks it among those of one `model`."""
    inputs: tuple[str, ...]
    """The fields of `GroundingInputs` that it reads."""
    recipe: OwnRecipe
    build: Callable[[Mapping[str, Any]], nn.Module]
    """An untrained network, from a manifest's `config`, with no download."""
    predict: Callable[[Any, TensorInputs], Any]
    """What is exported: the `NetworkOutputs` that an answer needs, or a tuple with those of each of its `heads`."""
    train: Callable[[OwnRecipe, "GrounderRun"], None]
    can_fine_tune: bool = False
    heads: tuple[str, ...] = ()
    """Each is a grounder of the store, and the network itself then is none."""

    @property
    def grounders(self) -> tuple[str, ...]:
        return self.heads or (self.model,)

    def by_prefix(self, network: nn.Module, inputs: TensorInputs) -> dict[str, NetworkOutputs[Tensor]]:
        """Each grounder's outputs, by what their names in the graph begin with."""
        outputs = self.predict(network, inputs)
        return dict(zip(map(prefix_of, self.heads), outputs, strict=True)) if self.heads else {"": outputs}

    def exportable(self, network: nn.Module, featurizer: Featurizer) -> Exportable:
        def run(tensors: Tensors) -> Tensors:
            undeclared: dict[str, Any] = dict.fromkeys(TABLE_INPUTS)
            by_prefix = self.by_prefix(network, GroundingInputs(**undeclared | dict(tensors)))
            return {
                prefix + name: tensor
                for prefix, each in by_prefix.items()
                for name, tensor in present_fields(each).items()
            }

        examples = [{name: example[name] for name in self.inputs} for example in grounder_examples(featurizer)]
        prefixes = ["", *map(prefix_of, self.heads)]
        axes = {prefix + name: own for prefix in prefixes for name, own in field_axes(NetworkOutputs).items()}
        return Exportable(network, run, examples, field_axes(GroundingInputs), axes)


def prefix_of(head: str) -> str:
    return f"{head}_"


@dataclass(frozen=True)
class StartingPoint:
    """The trained network that a fine-tuning goes on from."""

    network: Any
    checksum: str
    calibrations: dict[str, Any]


class GrounderTask(loop.Task):
    """Validates what is exported."""

    def __init__(self, architecture: Architecture[Any], network: nn.Module) -> None:
        super().__init__()
        self.network: Any = network
        self._predict = architecture.by_prefix

    def validate(self, batch: Batch) -> dict[str, Tensor]:
        inputs, targets = batch.tensors()
        by_head = [each.objects for each in self._predict(self.network, inputs).values()]
        log_probabilities = torch.stack(by_head).mean(dim=0).log_softmax(dim=-1)
        is_right = targets.target.gather(1, log_probabilities.argmax(dim=1, keepdim=True))
        return {"accuracy": is_right, "nll": -(log_probabilities * targets.target).sum(dim=1)}


@dataclass(frozen=True)
class GrounderRun:
    """Everything that a training needs besides its recipe."""

    architecture: Architecture[Any]
    folder: Path
    """Has the word vectors and the labellers, and takes the checkpoint."""
    data: Path
    corpus: Corpus
    set_aside: Corpus
    provenance: Provenance
    workers: int | None = None
    start: StartingPoint | None = None
    files: dict[str, str] = field(default_factory=dict)
    """Text files for the entry, such as its tokenizer."""

    @cached_property
    def lexicon(self) -> Lexicon:
        return load_lexicon(self.folder / "text")

    def labellers(self) -> list[Labeller]:
        """One for each fold of the rooms where those were trained; else the one that will be served."""
        return fold_labellers(self.folder) or [load_labeller(self.folder / LABELLER.checkpoint)]

    def featurizer(self, config: Mapping[str, Any]) -> Featurizer:
        return Featurizer.declared(
            self.lexicon, self.architecture.inputs, config, lambda name: self.files[name].encode()
        )

    def network(self, recipe: GrounderRecipe) -> Any:
        """The one to go on from, or a new one."""
        torch.manual_seed(recipe.schedule.seed)
        return self.start.network if self.start else self.architecture.build(as_json({"network": recipe.network}))

    def fit(
        self, task: GrounderTask, recipe: GrounderRecipe, samples: Samples, config: Mapping[str, Any] | None = None
    ) -> None:
        """`config` is what the manifest needs besides the recipe's `network`."""
        info = RunInfo(
            architecture=self.architecture.name,
            provenance=self.provenance,
            seed=recipe.schedule.seed,
            config=as_json({"network": recipe.network, **(config or {})}),
            recipe=as_json(recipe),
            files=self.files,
            fine_tunes=self.start.checksum if self.start else None,
            calibrations=self.start.calibrations if self.start else {},
        )
        batches = partial(load_batches, samples, recipe.schedule.steps, self.workers)
        validation = validation_batches(self.set_aside, self.featurizer(info.config), self.data)
        loop.fit(task, recipe, batches, validation, self.folder / f"{self.architecture.model}.pt", info)
