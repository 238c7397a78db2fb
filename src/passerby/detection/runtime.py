"""Running a model in ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime

from passerby.arrays import Floats, Image
from passerby.detection.fields import CLIP_FRAMES, MEMORY_CHANNELS, STRIDE

onnxruntime.disable_telemetry_events()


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
