"""Quicker 8-bit forms of the layers for which ONNX Runtime would leave its channels-last bytes."""

from typing import Any

import numpy as np
from onnx import NodeProto, helper

# Processors without VNNI add pairs of products in 16 bits, which full-range weights would overflow.
LARGEST_WEIGHT = 63

Link = tuple[str, list[str], dict[str, Any]]  # an operator, its further inputs, and its attributes


def head(conv: NodeProto, shuffle: NodeProto | None, constants: dict[str, Any]) -> list[NodeProto]:
    """A last layer as a product of bytes that gives floats, with the 2 by 2 pixel `shuffle` after it."""
    (source, weight, bias), name = conv.input, (shuffle or conv).output[0]
    order = np.arange(len(constants[bias]))
    if shuffle and any(attribute.s == b"CRD" for attribute in shuffle.attribute):
        order = order.reshape(-1, 4).T.ravel()  # so that whole runs of channels can be moved
    matrix = constants[weight][order, :, 0, 0].T
    steps = np.abs(matrix).max(axis=0) / LARGEST_WEIGHT + 1e-12
    constants[f"{weight}.byte"], constants[f"{weight}.step"] = np.rint(matrix / steps).astype(np.int8), steps
    constants[bias] = constants[bias][order]
    product = [f"{weight}.byte", f"{source}.step", f"{weight}.step", f"{source}.zero", "", bias]
    links: list[Link] = [("MatMulIntegerToFloat", product, {"domain": "com.microsoft"})]
    if shuffle:
        links += [
            ("Reshape", _numbers(constants, 0, 0, 0, 2, -1), {}),
            ("Transpose", [], {"perm": [0, 1, 3, 2, 4]}),
            ("Reshape", _numbers(constants, 0, 0, 0, -1, len(order) // 4), {}),
            ("Reshape", _numbers(constants, 0, -1, 1, 0, 0), {}),
            ("Squeeze", _numbers(constants, 2), {}),
        ]
    return _with_channels_last(f"{source}.byte", links, name)


def doubled(resize: NodeProto, channels: int, constants: dict[str, Any]) -> list[NodeProto]:
    """Twice the rows and columns, by repeating each cell and then each row."""
    name = f"{resize.output[0]}.byte"
    links: list[Link] = [
        ("Concat", [f"{name}.0"], {"axis": 3}),
        ("Concat", [f"{name}.1"], {"axis": 2}),
        ("Reshape", _numbers(constants, 0, -1, 0, channels), {}),
    ]
    return _with_channels_last(f"{resize.input[0]}.byte", links, name)


def _with_channels_last(source: str, links: list[Link], name: str) -> list[NodeProto]:
    """A chain in which link k reads the tensor `name`.k. Its transposes cancel those of its neighbours."""
    links = [("Transpose", [], {"perm": [0, 2, 3, 1]}), *links, ("Transpose", [], {"perm": [0, 3, 1, 2]})]
    tensors = [source, *(f"{name}.{k}" for k in range(len(links) - 1)), name]
    return [
        helper.make_node(operator, [tensors[k], *more], [tensors[k + 1]], **attributes)
        for k, (operator, more, attributes) in enumerate(links)
    ]


def _numbers(constants: dict[str, Any], *values: int) -> list[str]:
    constants[str(values)] = np.array(values, np.int64)
    return [str(values)]
