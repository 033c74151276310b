"""Take out of a traced graph what only works out shapes. A lone question pays for every node, however small."""

from collections.abc import Collection

import numpy as np
import onnx_ir as ir
from onnx_ir.passes.common import CommonSubexpressionEliminationPass, IdentityEliminationPass
from onnxscript import optimizer, rewriter
from onnxscript.rewriter.rules import common

_VIEWS = frozenset({"Reshape", "Squeeze", "Unsqueeze", "Flatten"})
_REPEATS = frozenset({"Expand", "Tile"})
_RULES = (
    common.no_op_cast_rule,
    common.no_op_transpose_rule,
    common.transpose_transpose_rule,
    common.collapse_slice_rule,
    common.collapse_slice2_rule,
    common.mul_by_1_rule,
)


def simplify(model: ir.Model, weights: Collection[str]) -> None:
    """The values that `weights` names stay as they are."""

    def should_fold(node: ir.Node) -> bool | None:
        return False if any(value is not None and value.name in weights for value in node.inputs) else None

    optimizer.inline(model)
    optimizer.fold_constants(model, should_fold=should_fold, onnx_shape_inference=True)
    rewriter.rewrite(model, list(_RULES))
    IdentityEliminationPass()(model)
    for node in list(model.graph):
        if _is_a_view(node) and not node.outputs[0].is_graph_output():
            _shorten(model.graph, node)
    optimizer.remove_unused_nodes(model)
    CommonSubexpressionEliminationPass()(model)


def _is_a_view(node: ir.Node) -> bool:
    """Whether it gives its input's numbers in their order, as some others do that only add or drop axes of one."""
    is_a_pick = node.op_type == "Gather" and _sizes(node.inputs[1]) == []
    if node.op_type not in _REPEATS and not is_a_pick:
        return node.op_type in _VIEWS
    before, after = (_sizes(each) for each in (node.inputs[0], node.outputs[0]))
    return before is not None and after is not None and [x for x in before if x != 1] == [x for x in after if x != 1]


def _shorten(graph: ir.Graph, node: ir.Node) -> None:
    """A run of views becomes none, or one Reshape to a constant shape, from as far back as that can be said."""
    result = node.outputs[0]
    sources = [node.inputs[0]]
    while sources[0] is not None and (maker := sources[0].producer()) is not None and _is_a_view(maker):
        sources.insert(0, maker.inputs[0])
    after = _sizes(result)
    for source in sources:
        before = _sizes(source)
        if source is None or before is None or after is None:
            continue
        if before == after:
            result.replace_all_uses_with(source)
            return
        # To Reshape, 0 is the input's size along that axis, and -1 is whatever is left.
        shape = [x if isinstance(x, int) else 0 if before[at : at + 1] == [x] else -1 for at, x in enumerate(after)]
        if shape.count(-1) <= 1:
            constant = ir.node("Constant", [], {"value": ir.tensor(np.array(shape, dtype=np.int64))})
            reshape = ir.node("Reshape", [source, constant.outputs[0]])
            reshape.outputs[0].shape, reshape.outputs[0].type = result.shape, result.type
            graph.insert_before(node, [constant, reshape])
            result.replace_all_uses_with(reshape.outputs[0])
            return


def _sizes(value: ir.Value | None) -> list[int | str] | None:
    """Numbers, and expressions in the free axes. `None` where one is unknown."""
    if value is None or value.shape is None or value.shape.has_unknown_dim():
        return None
    return [size if isinstance(size, int) else str(size) for size in value.shape]
