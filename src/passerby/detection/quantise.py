"""Deriving the 8-bit network from a model file's weights and the ranges that it records."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from passerby.arrays import Floats

STORED = ".half"  # ends the name of a weight that the file keeps in half precision


def folded(model: onnx.ModelProto) -> tuple[list[NodeProto], dict[str, Floats]]:
    """The graph's nodes and constants, with each batch norm folded into the convolution before it."""
    constants = {
        tensor.name.removesuffix(STORED): numpy_helper.to_array(tensor).astype(np.float32)
        for tensor in model.graph.initializer
    }
    nodes: list[NodeProto] = []
    makers: dict[str, NodeProto] = {}
    for original in model.graph.node:
        if original.output[0] in constants:  # only widens a stored weight
            continue
        node = NodeProto()
        node.CopyFrom(original)
        maker = makers.get(node.input[0]) if node.input else None
        if node.op_type == "BatchNormalization" and maker and maker.op_type == "Conv":
            gain, shift, mean, variance = (constants[name] for name in node.input[1:])
            gain = gain / np.sqrt(variance + helper.get_node_attr_value(node, "epsilon"))
            bias = constants[maker.input[2]] if len(maker.input) > 2 else 0
            constants[maker.input[1]] = constants[maker.input[1]] * gain[:, None, None, None]
            constants[node.input[2]] = shift + (bias - mean) * gain
            maker.input[2:], maker.output[0] = [node.input[2]], node.output[0]
            maker.doc_string = "normalised"
        else:
            nodes.append(node)
            makers.update(dict.fromkeys(node.output, node))
    return nodes, constants


def narrow_tensors(nodes: Sequence[NodeProto]) -> list[str]:
    """The tensors to hold in 8 bits: all from the first convolution up to the heads, which stay exact."""
    readers = Counter(name for node in nodes for name in node.input)
    rectified = {node.input[0] for node in nodes if node.op_type == "Relu" and readers[node.input[0]] == 1}
    narrow: dict[str, None] = {}
    for node in nodes:
        if node.doc_string == "normalised":
            narrow.update(dict.fromkeys([node.input[0], node.output[0]]))
        elif node.op_type != "Conv" and node.input and node.input[0] in narrow:
            narrow.update(dict.fromkeys(node.output))
    return [name for name in narrow if name not in rectified]


def rebuilt(
    like: onnx.ModelProto, nodes: Sequence[NodeProto], constants: Mapping[str, Any]
) -> onnx.ModelProto:
    used = {name for node in nodes for name in node.input}
    tensors = [numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items() if name in used]
    graph = helper.make_graph(nodes, like.graph.name, like.graph.input, like.graph.output, tensors)
    return helper.make_model(graph, opset_imports=like.opset_import, ir_version=like.ir_version)


def quantised(model: onnx.ModelProto, ranges: Mapping[str, Sequence[float]]) -> onnx.ModelProto:
    """The model with quantise-dequantise pairs, which ONNX Runtime turns into 8-bit kernels."""
    nodes, floats = folded(model)
    constants: dict[str, Any] = dict(floats)
    for name, (low, high) in ranges.items():
        step = max(high - low, 1e-6) / 255
        constants[f"{name}.step"], constants[f"{name}.zero"] = np.float32(step), np.uint8(round(-low / step))
    result: list[NodeProto] = []
    for node in nodes:
        if node.doc_string == "normalised":
            result += _narrow_weights(node, constants)
        result.append(node)
        for k, name in enumerate(node.output):
            if name in ranges:
                node.output[k], grid = f"{name}.exact", [f"{name}.step", f"{name}.zero"]
                result.append(helper.make_node("QuantizeLinear", [node.output[k], *grid], [f"{name}.byte"]))
                result.append(helper.make_node("DequantizeLinear", [f"{name}.byte", *grid], [name]))
    return rebuilt(model, result, constants)


def _narrow_weights(conv: NodeProto, constants: dict[str, Any]) -> Iterator[NodeProto]:
    source, weight, bias = conv.input
    # Processors without VNNI add pairs of products in 16 bits, which full-range weights would overflow.
    largest = 127 if helper.get_node_attr_value(conv, "group") > 1 else 63
    steps = np.abs(constants[weight]).max(axis=(1, 2, 3)) / largest
    steps = np.maximum(steps, np.abs(constants[bias]) / constants[f"{source}.step"] / 2**24 + 1e-12)
    for k, name, step, kind in (
        (1, weight, steps, np.int8),
        (2, bias, steps * constants[f"{source}.step"], np.int32),
    ):
        own = f"{conv.output[0]}.{k}"
        constants[f"{own}.whole"] = np.rint(constants[name].T / step).T.astype(kind)
        constants[f"{own}.step"], constants[f"{own}.zero"] = (
            step.astype(np.float32),
            np.zeros(len(step), kind),
        )
        conv.input[k] = own
        yield helper.make_node(
            "DequantizeLinear", [f"{own}.whole", f"{own}.step", f"{own}.zero"], [own], axis=0
        )
