"""Deriving the 8-bit network from a model file's weights and the ranges that it records."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from passerby.arrays import Floats
from passerby.detection.model import STORED, Record
from passerby.detection.shortcuts import LARGEST_WEIGHT, doubled, head

_NORMALISED = "normalised"  # marks a convolution that had a batch norm; the heads have none
_MOVERS = ("Concat", "Split", "Max")  # they make no new values, so they can work on the bytes as they are


def folded(model: onnx.ModelProto) -> tuple[list[NodeProto], dict[str, Any]]:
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
            # New names, since a layer that is used twice must not be folded twice.
            weight_name, bias_name = f"{node.output[0]}.weight", f"{node.output[0]}.bias"
            constants[weight_name] = constants[maker.input[1]] * gain[:, None, None, None]
            constants[bias_name] = shift + (bias - mean) * gain
            maker.input[1:], maker.output[0] = [weight_name, bias_name], node.output[0]
            maker.doc_string = _NORMALISED
        else:
            nodes.append(node)
            makers.update(dict.fromkeys(node.output, node))
    return nodes, constants


def narrow_tensors(nodes: Sequence[NodeProto]) -> list[str]:
    """The tensors to hold in 8 bits: all from the first convolution up to the heads, which give floats."""
    readers = Counter(name for node in nodes for name in node.input)
    rectified = {node.input[0] for node in nodes if node.op_type == "Relu" and readers[node.input[0]] == 1}
    narrow: dict[str, None] = {}
    for node in nodes:
        if node.doc_string == _NORMALISED:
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


def quantised(model: onnx.ModelProto, record: Record) -> onnx.ModelProto:
    """The model with quantise-dequantise pairs, which ONNX Runtime turns into 8-bit kernels.

    Its picture has a fourth, unused channel, as the runtime's quick kernels take channels in fours.
    Where `memory` has a range, it and `past` are bytes.
    """
    nodes, constants = folded(model)
    recalled = {"past": record.ranges["memory"]} if "memory" in record.ranges else {}
    ranges = _tied(nodes, record.ranges | recalled)
    for name, (low, high) in ranges.items():
        step = max(high - low, 1e-6) / 255
        constants[f"{name}.step"], constants[f"{name}.zero"] = np.float32(step), np.uint8(round(-low / step))

    # The picture is bytes already, so the nodes that normalise it become its step and zero.
    first = next(k for k, node in enumerate(nodes) if node.op_type == "Conv")
    pixels, weight = nodes[first].input[:2]
    constants[f"{pixels}.step"], constants[f"{pixels}.zero"] = (
        np.float32(1 / record.deviation),
        np.uint8(record.mean),
    )
    constants[weight] = np.pad(constants[weight], [(0, 0), (0, 1), (0, 0), (0, 0)])
    result = [helper.make_node("Transpose", ["image"], [f"{pixels}.byte"], perm=[0, 3, 1, 2]), _widen(pixels)]

    shuffles = {node.input[0]: node for node in nodes if node.op_type == "DepthToSpace"}
    widths = {node.output[0]: len(constants[node.input[1]]) for node in nodes if node.op_type == "Conv"}
    for node in nodes[first:]:
        outputs = [name for name in node.output if name in ranges]
        if node.op_type in _MOVERS and outputs:
            node.input[:] = [f"{name}.byte" if name in ranges else name for name in node.input]
            node.output[:] = [f"{name}.byte" for name in outputs]
            result += [node, *map(_widen, outputs)]
        elif node.op_type == "Resize":
            result += [*doubled(node, widths[node.input[0]], constants), *map(_widen, outputs)]
        elif node.op_type == "Conv" and node.doc_string != _NORMALISED and node.input[0] in ranges:
            result += head(node, shuffles.get(node.output[0]), constants)
        elif node.op_type != "DepthToSpace":  # the head has done that
            result += [*(_narrow_weights(node, constants) if node.doc_string == _NORMALISED else ()), node]
            for name in outputs:
                node.output[0] = f"{name}.exact"
                inputs = [node.output[0], f"{name}.step", f"{name}.zero"]
                result += [helper.make_node("QuantizeLinear", inputs, [f"{name}.byte"]), _widen(name)]

    narrow = rebuilt(model, result, constants)
    narrow.metadata_props.extend(model.metadata_props)
    narrow.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    image, past, _ = narrow.graph.input
    image.type.tensor_type.shape.dim[3].dim_value = 4
    for end in (past, narrow.graph.output[-1]) if recalled else ():
        end.name, end.type.tensor_type.elem_type = f"{end.name}.byte", onnx.TensorProto.UINT8
    return narrow


def _tied(nodes: Sequence[NodeProto], ranges: dict[str, list[float]]) -> dict[str, list[float]]:
    """The ranges, with one for all the tensors between which values are only moved."""
    for node in nodes:
        if node.op_type in (*_MOVERS, "Resize") and node.output[0] in ranges:
            tied = [ranges[name] for name in (*node.input, *node.output) if name in ranges]
            shared = [min(low for low, _ in tied), max(high for _, high in tied)]
            ranges = {
                name: shared if any(old is one for one in tied) else old for name, old in ranges.items()
            }
    return ranges


def _widen(name: str, **attributes: Any) -> NodeProto:
    inputs = [f"{name}.byte", f"{name}.step", f"{name}.zero"]
    return helper.make_node("DequantizeLinear", inputs, [name], **attributes)


def _narrow_weights(conv: NodeProto, constants: dict[str, Any]) -> Iterator[NodeProto]:
    source, weight, bias = conv.input
    source_step = constants[f"{source}.step"]
    largest = 127 if constants[weight].shape[1] == 1 else LARGEST_WEIGHT
    steps = np.abs(constants[weight]).max(axis=(1, 2, 3)) / largest
    steps = np.maximum(steps, np.abs(constants[bias]) / source_step / 2**24 + 1e-12)  # the bias must fit too
    for name, whole, step in (
        (
            weight,
            _rounded(constants[weight] / steps[:, None, None, None]).clip(-largest, largest).astype(np.int8),
            steps,
        ),
        (bias, np.rint(constants[bias] / steps / source_step).astype(np.int32), steps * source_step),
    ):
        constants[f"{name}.byte"], constants[f"{name}.step"] = whole, step.astype(np.float32)
        constants[f"{name}.zero"] = np.zeros(len(step), whole.dtype)
        del constants[name]
        yield _widen(name, axis=0)


def _rounded(weights: Floats) -> Floats:
    """Whole numbers that keep each kernel's sum, or an edge filter would start to answer to flat colour."""
    if weights.shape[2] == 1:
        return np.rint(weights)
    kernels = weights.reshape(*weights.shape[:2], -1)
    whole = np.floor(kernels)
    ranks = (whole - kernels).argsort().argsort()
    return (whole + (ranks < np.rint((kernels - whole).sum(axis=-1, keepdims=True)))).reshape(weights.shape)
