"""Small videos for tests, made with PyAV so that no other program is needed."""

from fractions import Fraction

import av
import numpy as np

WIDTH, HEIGHT = 96, 64


def picture(n=0):
    """A smooth picture that no turn or mirror leaves alike. Its blue tells which frame it is."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return np.dstack([30 + 2 * x, 30 + 3 * y, np.full_like(x, 20 + 5 * n)]).astype(np.uint8)


def number_of(image):
    return round((image[..., 2].mean() - 20) / 5)


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


def write_clip(
    path,
    images=12,
    *,
    ticks=None,
    fps=25,
    codec="libx264",
    pixels="yuv420p",
    options=None,
    muxer=None,
    setup=None,
):
    """`images` is a list or a count, `ticks` their times in frames, and `setup` may adjust the stream."""
    images = [picture(n) for n in range(images)] if isinstance(images, int) else images
    with av.open(str(path), "w", options=muxer or {}) as container:
        settings = {"crf": "12", "preset": "veryfast", "sc_threshold": "0"} if codec == "libx264" else {}
        stream = container.add_stream(codec, fps, settings | (options or {}))
        encoder = stream.codec_context
        encoder.height, encoder.width = images[0].shape[:2]
        encoder.pix_fmt, encoder.thread_count = pixels, 1
        if setup:
            setup(stream)
        for tick, image in zip(ticks or range(len(images)), images, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            frame.pts, frame.time_base = tick, Fraction(1, fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path
