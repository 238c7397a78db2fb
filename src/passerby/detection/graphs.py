"""From a model file's graph to the one that runs."""

from pathlib import Path

import onnx
from onnx import helper

from passerby.detection.model import read_model
from passerby.detection.quantise import quantised

_READS_TRUNK = "network.person.0.look.0.weight"


def runnable(path: Path, *, narrow: bool, trunk: bool) -> onnx.ModelProto:
    """The graph with channels last in all its maps, as the 8-bit kernels have them.

    It is in 8 bits if `narrow`. With `trunk`, it also gives the features that the person branch reads.
    """
    model, record = read_model(path)
    extra = [node.input[0] for node in model.graph.node if trunk and _READS_TRUNK in node.input]
    if narrow:
        model = quantised(model, record)
    graph = model.graph
    past = graph.input[1]
    graph.node.insert(0, helper.make_node("Transpose", ["earlier"], [past.name], perm=[0, 3, 1, 2]))
    past.CopyFrom(helper.make_tensor_value_info("earlier", past.type.tensor_type.elem_type, [None] * 4))
    names = [output.name for output in graph.output] + extra
    graph.node.extend(
        helper.make_node("Transpose", [name], [f"{name}.map"], perm=[0, 2, 3, 1]) for name in names
    )
    del graph.output[:]
    graph.output.extend(helper.make_empty_tensor_value_info(f"{name}.map") for name in names)
    _prune(graph)
    return model


def _prune(graph: onnx.GraphProto) -> None:
    """The runtime would run even the nodes that nothing reads."""
    needed = {output.name for output in graph.output}
    for k in reversed(range(len(graph.node))):
        if needed.isdisjoint(graph.node[k].output):
            del graph.node[k]
        else:
            needed.update(graph.node[k].input)
