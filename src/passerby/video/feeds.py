"""One connection to a stream or a camera, as the packets that come over it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass

import av
import cv2

from passerby.addresses import Address
from passerby.errors import PasserbyError
from passerby.video import container as facts


class NotLive(PasserbyError):
    """The address is that of a finished file."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Coding:
    """How to read one connection's packets. `rate` may be 0; `tick` is None without timestamps."""

    codec: str
    size: tuple[int, int]
    pixels: str | None = None
    extradata: bytes | None = None
    pixel_aspect: float = 1.0
    rate: float = 0.0
    tick: float | None = None

    def decoder(self, threads: int) -> av.VideoCodecContext:
        """One of its own, which outlives the connection and can work in another thread."""
        decoder = av.CodecContext.create(self.codec, "r")
        assert isinstance(decoder, av.VideoCodecContext)
        decoder.extradata, (decoder.width, decoder.height) = self.extradata, self.size
        if self.pixels:
            decoder.pix_fmt = self.pixels
        facts.limit(decoder, threads)
        return decoder


Connection = tuple[Coding, Iterator[av.Packet]]
Feed = Callable[[float], AbstractContextManager[Connection]]  # given the seconds of silence that end it


@contextmanager
def network_feed(address: Address, patience: float) -> Iterator[Connection]:
    with ExitStack() as stack:
        container, stream = stack.enter_context(facts.open_video(address, patience=patience))
        if facts.is_segmented(container):
            stack.close()
            container, stream = stack.enter_context(facts.open_video(address))  # with its long patience
        if address.scheme.startswith("http") and facts.is_recording(container):
            raise NotLive(f"{address}: this is a file, not a live stream")
        codec, timed = stream.codec_context, facts.has_timestamps(container)
        coding = Coding(
            codec=codec.name,
            size=(codec.width, codec.height),
            extradata=codec.extradata,
            pixel_aspect=float(stream.sample_aspect_ratio or 1),
            rate=float(stream.average_rate or codec.framerate or 0) if timed else 0.0,
            tick=float(stream.time_base) if timed else None,
        )
        yield coding, (packet for packet in container.demux(stream) if packet.size)


@contextmanager
def camera_feed(device: int, patience: float) -> Iterator[Connection]:
    """Through OpenCV, which knows each system's cameras, and gives up on a silent one by itself."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    capture = cv2.VideoCapture(device)

    def packets() -> Iterator[av.Packet]:
        while (grabbed := capture.read())[0] and grabbed[1].shape == first.shape:
            packet = av.Packet(grabbed[1].tobytes())
            packet.is_keyframe = True
            yield packet

    try:
        found, first = capture.read()
        if not found:
            raise PasserbyError(f"camera {device}: it is missing, in use, or not allowed to this program")
        yield Coding(codec="rawvideo", size=(first.shape[1], first.shape[0]), pixels="bgr24"), packets()
    finally:
        capture.release()
