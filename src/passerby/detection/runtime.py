"""Running a model in ONNX Runtime."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnx
import onnxruntime

from passerby.arrays import Floats, Image
from passerby.detection.fields import CLIP_FRAMES, MEMORY_CHANNELS, SIZE_STEP, STRIDE, Fields
from passerby.detection.model import read_model
from passerby.detection.quantise import quantised

onnxruntime.disable_telemetry_events()

_READS_TRUNK = "network.person.0.look.0.weight"


class Output(NamedTuple):
    """What a pass gives.

    Attributes:
        memory: the features that the time linker needs of this frame later.
        trunk: (rows, columns, channels) the features that the person branch reads, if they were asked for.
    """

    fields: Fields
    memory: Floats
    trunk: Floats | None = None


class Runner:
    """A model file, ready to run in 8 bits or, if `exact`, in floating point."""

    def __init__(self, model: Path, threads: int | None, exact: bool, *, trunk: bool = False) -> None:
        graph, self.record = read_model(model)
        if trunk:
            _expose_trunk(graph.graph)
        self._session = open_session(graph if exact else quantised(graph, self.record), threads)
        self._exact = exact

    def __call__(self, image: Image, past: Floats | None = None) -> Output:
        pixels = image if self._exact else cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
        margins = 0, -image.shape[0] % SIZE_STEP, 0, -image.shape[1] % SIZE_STEP
        padded = cv2.copyMakeBorder(pixels, *margins, cv2.BORDER_CONSTANT, value=[self.record.mean] * 4)
        results = self._session.run(None, feed(np.asarray(padded, np.uint8), past))
        count = len(Fields._fields)
        memory, *trunk = results[count:]
        return Output(Fields(*(field[0] for field in results[:count])), memory, *(one[0] for one in trunk))


def _expose_trunk(graph: onnx.GraphProto) -> None:
    trunk = next(node.input[0] for node in graph.node if _READS_TRUNK in node.input)
    graph.node.append(onnx.helper.make_node("Transpose", [trunk], ["trunk"], perm=[0, 2, 3, 1]))
    graph.output.append(onnx.helper.make_empty_tensor_value_info("trunk"))


def open_session(model: onnx.ModelProto, threads: int | None = None) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = 3
    # Idle threads that spin would take their cores from decoding and drawing.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def feed(image: Image, past: Floats | None = None) -> dict[str, np.ndarray]:
    """The graph's inputs for one picture. Without `past` it is a photo, and the time linker counts for 0."""
    linked = np.array(past is not None, np.float32)
    if past is None:
        cells = image.shape[0] // STRIDE, image.shape[1] // STRIDE
        past = np.zeros((1, (CLIP_FRAMES - 1) * MEMORY_CHANNELS, *cells), np.float32)
    return {"image": image[None], "past": past, "linked": linked}
