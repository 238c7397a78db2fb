"""Writing video that plays in any browser."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from passerby.arrays import Image
from passerby.errors import PasserbyError
from passerby.files import whole_file

_TICK = Fraction(1, 90000)
_BT709 = 1  # its number among colour spaces, primaries and transfer curves alike
_MAX_SIDE = 16384  # the encoder's limit


@contextmanager
def video_writer(
    path: Path,
    size: tuple[int, int],
    fps: float,
    *,
    crf: int = 24,
    preset: str = "ultrafast",
    threads: int = 1,
    growing: bool = False,
) -> Iterator[Callable[[Image, float], None]]:
    """Yield a function that appends an RGB picture at a time in seconds, to H.264 in an MP4 file.

    The file appears when the block ends well. An odd size is padded at the right and the bottom.

    Args:
        size: (width, height) of every picture.
        crf, preset: x264's quality (lower is better) and effort.
        threads: how many threads encode; 0 is one for each core.
        growing: the file is there from the start, and plays up to its last seconds whatever happens.
    """
    width, height = size
    if max(size) > _MAX_SIDE:
        raise PasserbyError(f"{path}: H.264 cannot hold {width}x{height}; the limit is {_MAX_SIDE} a side")
    options = {"movflags": "+faststart"}
    if growing:
        options = {
            "movflags": "+empty_moov+default_base_moof",
            "frag_duration": "2000000",
            "flush_packets": "1",
        }
    with (
        nullcontext(path) if growing else whole_file(path) as scratch,
        av.open(f"file:{scratch.absolute()}", "w", "mp4", options) as container,
    ):
        # Without B-frames, packets keep the order of the pictures, and uneven gaps their exact lengths.
        settings = {"crf": str(crf), "preset": preset, "bf": "0", "g": str(max(round(4 * fps), 12))}
        settings["x264-params"] = "deblock=0,0:subme=1"  # the fastest preset is blocky without these
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(100_000), settings)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
        stream.time_base = codec.time_base = _TICK
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG
        codec.thread_type, codec.thread_count = "AUTO", threads
        converter = VideoReformatter()
        latest, interval = -1, max(round(1 / fps / _TICK), 1)

        def encode(picture: av.VideoFrame | None) -> None:
            for packet in stream.encode(picture):
                packet.duration = interval  # only the last one's counts: it sets where the video ends
                container.mux(packet)

        def write(image: Image, time: float) -> None:
            nonlocal latest, interval
            if image.shape != (height, width, 3):
                raise PasserbyError(f"{path}: a picture has shape {image.shape}, not {(height, width, 3)}")
            padded: np.ndarray = image
            if width % 2 or height % 2:
                padded = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
            picture = converter.reformat(
                av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(padded), "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            ticks = max(round(time / _TICK), latest + 1)
            interval = ticks - latest if latest >= 0 else interval
            picture.pts, picture.time_base, latest = ticks, _TICK, ticks
            encode(picture)

        yield write
        if latest < 0:
            raise PasserbyError(f"{path}: there are no frames to write")
        encode(None)
