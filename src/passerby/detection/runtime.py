"""Running a model in ONNX Runtime."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime
from platformdirs import user_cache_path

from passerby.arrays import Floats, Image
from passerby.detection.fields import CLIP_FRAMES, MEMORY_CHANNELS, SIZE_STEP, STRIDE, Fields
from passerby.detection.model import SHIPPED, record_in
from passerby.files import whole_file

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_LIONS_SHARE = 0.75  # of several pictures' pixels

Task = tuple[Image, Sequence[np.ndarray]]  # a picture and its past

onnxruntime.disable_telemetry_events()


class Output(NamedTuple):
    """What a pass gives. The last two are (rows, columns, channels).

    Attributes:
        memory: the features that the time linker needs of this frame later.
        trunk: the features that the person branch reads, if they were asked for.
    """

    fields: Fields
    memory: np.ndarray
    trunk: Floats | None = None

    @staticmethod
    def of(maps: Sequence[np.ndarray]) -> "Output":
        """From the graph's outputs for one picture, which all have their channels last."""
        count = len(Fields._fields)
        return Output(Fields(*(field.transpose(2, 0, 1) for field in maps[:count])), *maps[count:])

    def maps(self) -> list[np.ndarray]:
        """Undo `of`."""
        return [
            *(field.transpose(1, 2, 0) for field in self.fields),
            *(one for one in self[1:] if one is not None),
        ]


class Runner:
    """A model file, ready to run in 8 bits or, if `exact` or on a GPU, in floating point."""

    def __init__(self, model: Path, threads: int | None, exact: bool, *, trunk: bool = False) -> None:
        self._providers = [CUDA, CPU] if CUDA in onnxruntime.get_available_providers() else [CPU]
        self._narrow = not exact and CUDA not in self._providers
        usual = self._narrow and not trunk and model == SHIPPED
        self._graph = _usual_graph() if usual else _graph(model, self._narrow, trunk)
        self.threads = threads or os.cpu_count() or 1
        self._session = open_session(self._graph, threads, self._providers)
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.record = record_in(self.metadata, model)
        self._memory_type = np.uint8 if "uint8" in self._session.get_inputs()[1].type else np.float32

    def __call__(self, image: Image, past: Sequence[np.ndarray] = ()) -> Output:
        """`past` is the `memory` of seven earlier frames, newest first. Without it the image is a photo."""
        return self._pass(self._session, image, past)

    def each(self, tasks: Sequence[Task]) -> list[Output]:
        """The passes of several pictures. Small ones are far quicker on a thread each than on all."""
        sizes = [image.size for image, _ in tasks]
        if self.threads == 1 or max(sizes, default=0) >= _LIONS_SHARE * sum(sizes):
            return [self(*task) for task in tasks]
        session, pool = self._side_by_side
        largest_first = sorted(range(len(tasks)), key=lambda k: -sizes[k])
        futures = {k: pool.submit(self._pass, session, *tasks[k]) for k in largest_first}
        return [futures[k].result() for k in range(len(tasks))]

    @cached_property
    def _side_by_side(self) -> tuple[onnxruntime.InferenceSession, ThreadPoolExecutor]:
        return open_session(self._graph, 1, self._providers), ThreadPoolExecutor(self.threads)

    def _pass(
        self, session: onnxruntime.InferenceSession, image: Image, past: Sequence[np.ndarray]
    ) -> Output:
        pixels = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA) if self._narrow else np.ascontiguousarray(image)
        below, beside = -image.shape[0] % SIZE_STEP, -image.shape[1] % SIZE_STEP
        if below or beside:
            grey = [self.record.mean] * 4
            pixels = cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=grey)
        if past:
            earlier = np.concatenate(past, axis=2)
        else:
            shape = len(pixels) // STRIDE, pixels.shape[1] // STRIDE, (CLIP_FRAMES - 1) * MEMORY_CHANNELS
            earlier = np.zeros(shape, self._memory_type)
        inputs = {"image": pixels[None], "earlier": earlier[None], "linked": np.array(bool(past), np.float32)}
        return Output.of([batch[0] for batch in session.run(None, inputs)])


def open_session(
    graph: bytes, threads: int | None = None, providers: Sequence[str] = (CPU,)
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # it would keep a plan for every size of picture, and gains nothing
    # Idle threads that spin would take their cores from decoding and drawing.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, providers=providers)


def _graph(model: Path, narrow: bool, trunk: bool) -> bytes:
    from passerby.detection.graphs import runnable

    return runnable(model, narrow=narrow, trunk=trunk).SerializeToString()


def _usual_graph() -> bytes:
    """The shipped model in 8 bits. It is kept on disk, since importing onnx takes a third of a short run."""
    digest = hashlib.sha256()
    for path in (SHIPPED, *sorted(Path(__file__).parent.glob("*.py"))):
        digest.update(path.read_bytes())
    kept = user_cache_path("passerby") / f"{digest.hexdigest()[:32]}.onnx"
    with suppress(OSError):
        return kept.read_bytes()
    graph = _graph(SHIPPED, narrow=True, trunk=False)
    with suppress(OSError), whole_file(kept) as scratch:
        scratch.write_bytes(graph)
    return graph
