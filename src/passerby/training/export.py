"""From the torch network to the model file, and back."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from passerby.arrays import Floats, Image
from passerby.detection.fields import CLIP_FRAMES, MEMORY_CHANNELS, STRIDE, Fields
from passerby.detection.model import STORED, Record, read_model, write_model
from passerby.detection.quantise import folded, narrow_tensors, rebuilt
from passerby.detection.runtime import open_session
from passerby.skeleton import JOINTS, LIMBS
from passerby.training.network import Architecture, Network

CLIPPED_SHARE = 3e-5  # of a tensor's values at either end: rare outliers would coarsen all the others


class Deployed(nn.Module):
    """The network as it ships: probabilities out, and nothing that only training reads."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor, past: Tensor, linked: Tensor) -> tuple[Tensor, ...]:
        out = self.network(image, past, linked)
        heat = functional.pixel_shuffle(out.heat, 2)
        return heat.sigmoid(), out.limbs, out.centre.sigmoid(), out.body, out.motion, out.memory


def feed(image: Image, past: Floats | None = None) -> dict[str, np.ndarray]:
    """The file's inputs for one picture. Without `past` it is a photo, and the time linker counts for 0."""
    linked = np.array(past is not None, np.float32)
    if past is None:
        cells = image.shape[0] // STRIDE, image.shape[1] // STRIDE
        past = np.zeros((1, (CLIP_FRAMES - 1) * MEMORY_CHANNELS, *cells), np.float32)
    return {"image": image[None], "past": past, "linked": linked}


def save(network: Network, path: Path, *, clips: Tensor, data: list[str], crops_seen: int) -> None:
    """Write the model file. The 8-bit ranges are measured on `clips`, a batch of typical ones."""
    with torch.no_grad():
        pasts = network.eval().recall(clips[:, 1:].to(network.heat.weight.device)).cpu()
    feeds = [feed(clip[0].numpy(), past[None].numpy()) for clip, past in zip(clips, pasts, strict=True)]
    model = _graph(network, feeds[0])
    record = Record(
        architecture=asdict(network.architecture),
        joints=list(JOINTS),
        limbs=[list(limb) for limb in LIMBS],
        mean=network.mean,
        deviation=network.deviation,
        data=data,
        crops_seen=crops_seen,
        ranges=_ranges(model, feeds),
    )
    write_model(path, model, record)


def load(path: Path) -> tuple[Network, Record]:
    model, record = read_model(path)
    network = Network(Architecture(**record.architecture))
    stored = {tensor.name.removesuffix(STORED): tensor for tensor in model.graph.initializer}
    for name, tensor in _weights(network).items():
        tensor.copy_(torch.tensor(numpy_helper.to_array(stored[name])))
    return network, record


def _weights(network: Network) -> dict[str, Tensor]:
    return {
        name: tensor for name, tensor in Deployed(network).state_dict().items() if tensor.is_floating_point()
    }


def _graph(network: Network, inputs: dict[str, np.ndarray]) -> onnx.ModelProto:
    outputs = [*Fields._fields, "memory"]
    axes = {name: {0: "batch", 2: f"{name}_rows", 3: f"{name}_columns"} for name in ["past", *outputs]}
    axes["image"] = {0: "batch", 1: "height", 2: "width"}
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter, without weights, keeps their names and leaves batch norms unfolded.
        torch.onnx.export(
            Deployed(network).eval(),
            tuple(torch.from_numpy(value).to(network.heat.weight.device) for value in inputs.values()),
            file,  # type: ignore[arg-type]
            dynamo=False,
            export_params=False,
            do_constant_folding=False,
            opset_version=17,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes,
        )
    model = onnx.load_model_from_string(file.getvalue())
    graph = model.graph
    del graph.input[len(inputs) :]
    weights = _weights(network)
    for node in [node for node in graph.node if node.output[0] in weights]:
        graph.node.remove(node)  # the exporter's aliases between weights that happen to be equal
    for name, tensor in weights.items():
        values = tensor.cpu().contiguous().numpy()
        if values.ndim == 4:
            graph.initializer.append(numpy_helper.from_array(values.astype(np.float16), name + STORED))
            graph.node.insert(0, helper.make_node("Cast", [name + STORED], [name], to=onnx.TensorProto.FLOAT))
        else:
            graph.initializer.append(numpy_helper.from_array(values, name))
    return model


def _ranges(model: onnx.ModelProto, feeds: Sequence[dict[str, np.ndarray]]) -> dict[str, list[float]]:
    nodes, constants = folded(model)
    names = narrow_tensors(nodes)
    probe = rebuilt(model, nodes, constants)
    probe.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    session = open_session(probe.SerializeToString(), threads=1)
    ends = [
        [
            np.quantile(values, [CLIPPED_SHARE, 1 - CLIPPED_SHARE], method="nearest")
            for values in session.run(names, one)
        ]
        for one in feeds
    ]
    lows, highs = np.min(ends, axis=0)[:, 0], np.max(ends, axis=0)[:, 1]
    return {
        name: [min(0.0, float(low)), max(0.0, float(high))]
        for name, low, high in zip(names, lows, highs, strict=True)
    }
