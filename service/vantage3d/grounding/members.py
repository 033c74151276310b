"""The networks of a model. Several of its members may be heads of one graph, which then runs once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from numpy.typing import NDArray

from vantage3d.grounding.features import Featurizer
from vantage3d.grounding.interface import NetworkOutputs, Outputs
from vantage3d.grounding.question import Shortlisted
from vantage3d.inference.batching import BatchLimits
from vantage3d.inference.padding import run_padded
from vantage3d.inference.sessions import Network

_ONE_BY_ONE = BatchLimits(tokens=0, padding=0)


@dataclass(frozen=True, eq=False)
class Graph:
    """A grounding network, with what makes its inputs."""

    network: Network
    featurizer: Featurizer
    is_batched: bool
    """Otherwise its manifest fixes the batch at one question."""

    def run(self, questions: Sequence[Shortlisted], limits: BatchLimits) -> list[dict[str, NDArray[Any]]]:
        inputs = [question.inputs[self.featurizer] for question in questions]
        shapes = [(len(each.object_mask), each.word_mask.shape[1]) for each in inputs]
        return (limits if self.is_batched else _ONE_BY_ONE).map(partial(run_padded, self.network), inputs, shapes)


@dataclass(frozen=True)
class Member:
    """One grounder of a model."""

    graph: Graph
    outputs: Mapping[str, str]
    """For each field of `NetworkOutputs` that it gives, which of the graph's outputs that is."""


def run_members(
    members: Mapping[str, Member], questions: Sequence[Shortlisted], limits: BatchLimits
) -> list[dict[str, Outputs]]:
    """For each question, each member's outputs."""
    by_graph = {graph: graph.run(questions, limits) for graph in {member.graph for member in members.values()}}
    return [
        {
            name: NetworkOutputs(**{field: by_graph[member.graph][row][own] for field, own in member.outputs.items()})
            for name, member in members.items()
        }
        for row in range(len(questions))
    ]
