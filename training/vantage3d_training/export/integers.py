"""Matrix products in eight-bit integers, which a CPU does in about half the time.

Each token is scaled by its own largest value, so its result does not depend on what shares its batch. The graph says
this with QuantizeLinear and DequantizeLinear: ONNX Runtime fuses those on a CPU, and elsewhere computes in float32.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

_CONSTANTS = {
    "last_axis": np.array([-1]),
    "levels": np.array(1 / 127, np.float32),
    "least": np.array(1e-12, np.float32),
    "one": np.array(1, np.float32),
    "middle": np.array(128, np.uint8),
}


def with_integer_products(content: bytes) -> bytes:
    """Of each MatMul whose weights are stored as `Int8Rows`. They keep their names."""
    model = onnx.load_model_from_string(content)
    graph = model.graph
    makers = {output: node for node in graph.node for output in node.output}
    nodes: list[onnx.NodeProto] = []
    for node in graph.node:
        stored = _stored_weights(node.input[1], makers) if node.op_type == "MatMul" else None
        nodes += [node] if stored is None else _product(node.input[0], *stored, node.output[0])
    needed = {output.name for output in graph.output}
    kept = []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(onnx.NodeProto.FromString(node.SerializeToString()))
    del graph.node[:]
    graph.node.extend(reversed(kept))
    graph.initializer.extend(
        numpy_helper.from_array(value, name) for name, value in _CONSTANTS.items() if name in needed
    )
    return bytes(model.SerializeToString())


def _stored_weights(name: str, makers: dict[str, onnx.NodeProto]) -> tuple[str, str] | None:
    """The rows and the scales, where the value is `(rows.float() * scales).T`."""
    path = []
    for kind in "Transpose", "Mul", "Cast":
        if name not in makers or makers[name].op_type != kind:
            return None
        path.append(makers[name])
        name = makers[name].input[0]
    return (name, path[1].input[1]) if name.endswith(".rows") else None


def _product(values: str, rows: str, scales: str, result: str) -> list[onnx.NodeProto]:
    nodes: list[onnx.NodeProto] = []

    def add(kind: str, *inputs: str, **attributes: int) -> str:
        nodes.append(helper.make_node(kind, inputs, [f"{result}_{len(nodes)}"], None, None, None, None, **attributes))
        return str(nodes[-1].output[0])

    step = add("Add", add("Mul", add("ReduceMax", add("Abs", values), "last_axis"), "levels"), "least")
    levels = add("QuantizeLinear", add("Mul", values, add("Reciprocal", step)), "one", "middle")
    weights = add("DequantizeLinear", add("Transpose", rows), add("Reshape", scales, "last_axis"), axis=1)
    product = add("MatMul", add("DequantizeLinear", levels, "one", "middle"), weights)
    return [*nodes, helper.make_node("Mul", [product, step], [result])]
