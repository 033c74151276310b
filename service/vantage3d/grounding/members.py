"""The networks of a model. Several of its members may be heads of one graph, which then runs once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from vantage3d.grounding.features import Featurizer
from vantage3d.grounding.interface import NetworkOutputs, Outputs
from vantage3d.grounding.question import Shortlisted
from vantage3d.inference.padding import present_fields, stack
from vantage3d.inference.sessions import Network


@dataclass(frozen=True, eq=False)
class Graph:
    """A grounding network, with what makes its inputs."""

    network: Network
    featurizer: Featurizer
    is_batched: bool
    """Otherwise its manifest fixes the batch at one question."""

    def run(self, questions: Sequence[Shortlisted]) -> list[dict[str, NDArray[Any]]]:
        inputs = [question.inputs[self.featurizer] for question in questions]
        outputs = []
        for batch in [inputs] if self.is_batched else [[one] for one in inputs]:
            arrays = self.network(present_fields(stack(batch)))
            outputs += [{name: array[row] for name, array in arrays.items()} for row in range(len(batch))]
        return outputs


@dataclass(frozen=True)
class Member:
    """One grounder of a model."""

    graph: Graph
    outputs: Mapping[str, str]
    """For each field of `NetworkOutputs` that it gives, which of the graph's outputs that is."""


def run_members(members: Mapping[str, Member], questions: Sequence[Shortlisted]) -> list[dict[str, Outputs]]:
    """For each question, each member's outputs."""
    by_graph = {graph: graph.run(questions) for graph in {member.graph for member in members.values()}}
    return [
        {
            name: NetworkOutputs(**{field: by_graph[member.graph][row][own] for field, own in member.outputs.items()})
            for name, member in members.items()
        }
        for row in range(len(questions))
    ]
