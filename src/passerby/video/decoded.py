"""From the decoder's pictures to upright, progressive RGB in square pixels."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from typing import TypeVar

import av
import cv2
import numpy as np
from av.filter import Graph
from av.video.reformatter import VideoReformatter

from passerby.arrays import Image
from passerby.video.pictures import check_size, differ_in_shape
from passerby.video.shots import THUMBNAIL
from passerby.video.source import Frame

Tag = TypeVar("Tag")


@dataclass(frozen=True)
class Orientation:
    """What makes a stored picture upright: swapping its axes, and then mirroring them."""

    transpose: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    @staticmethod
    def of(picture: av.VideoFrame) -> Orientation:
        matrix = picture.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return Orientation()
        # The matrix shows the stored point (x, y) at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        return Orientation(True, c < 0, b < 0) if abs(b) > abs(a) else Orientation(False, a < 0, d < 0)

    def size(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.transpose else (width, height)

    def apply(self, image: np.ndarray) -> Image:
        if self.transpose:
            image = cv2.transpose(image)
        if self.mirror_x or self.mirror_y:
            image = cv2.flip(image, -1 if self.mirror_x and self.mirror_y else int(self.mirror_x))
        return np.ascontiguousarray(image, np.uint8)


class Grid:
    """The pixels that all of a video's frames are given in: its first picture's, upright and square."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: float, source: object) -> None:
        self.orientation, self.stored = Orientation.of(first), (first.width, first.height)
        self.size = self.orientation.size(max(round(first.width * pixel_aspect), 1), first.height)
        check_size(*self.size, source)


class DecodedFrame(Frame):
    """A frame that stays in the decoder's own format until someone asks for its pixels."""

    def __init__(self, index: int, time: float, picture: av.VideoFrame, grid: Grid) -> None:
        super().__init__(index, time, grid.size)
        self._picture, self._orientation = picture, grid.orientation
        self.damaged = picture.is_corrupt
        self.stretched = differ_in_shape((picture.width, picture.height), grid.stored)

    @cached_property
    def thumbnail(self) -> Image:
        width, height = self._orientation.size(*THUMBNAIL)
        return self._orientation.apply(_converted(self._picture, width, height, "gray", "AREA").to_ndarray())

    def scaled(self, width: int, height: int) -> Image:
        picture = self._picture
        width, height = self._orientation.size(width, height)
        if (width, height) != (picture.width, picture.height):
            # Scaling first and converting after is half the work of doing both at once, but
            # only planar YUV at an even size keeps its colours in place that way.
            planar = picture.format.name.startswith("yuv") and width % 2 == height % 2 == 0
            method = "AREA" if width < picture.width or height < picture.height else "BILINEAR"
            picture = _converted(picture, width, height, None if planar else "rgb24", method)
        return self._orientation.apply(_converted(picture, width, height, "rgb24", "BILINEAR").to_ndarray())


def _converted(
    picture: av.VideoFrame, width: int, height: int, layout: str | None, method: str
) -> av.VideoFrame:
    scaler = _scaler(threading.get_ident(), picture.width, width, height, layout)
    return scaler.reformat(picture, width, height, layout, interpolation=method, threads=1)


@lru_cache(maxsize=32)
def _scaler(*_: object) -> VideoReformatter:
    """One for each thread and conversion, since setting one up takes about as long as using it."""
    return VideoReformatter()


def deinterlaced(pictures: Iterable[tuple[Tag, av.VideoFrame]]) -> Iterator[tuple[Tag, av.VideoFrame]]:
    """One picture out for each one in, with the same tag, and without the combing of interlaced ones."""

    def kind(item: tuple[Tag, av.VideoFrame]) -> tuple[int, int, str] | None:
        picture = item[1]
        return (picture.width, picture.height, picture.format.name) if picture.interlaced_frame else None

    for interlaced, run in groupby(pictures, kind):
        if interlaced:
            yield from _through_yadif(run)
        else:
            yield from run


def _through_yadif(pictures: Iterable[tuple[Tag, av.VideoFrame]]) -> Iterator[tuple[Tag, av.VideoFrame]]:
    graph = Graph()
    tags: deque[Tag] = deque()

    def push(picture: av.VideoFrame | None) -> Iterator[tuple[Tag, av.VideoFrame]]:
        graph.vpush(picture)
        with suppress(av.BlockingIOError, av.EOFError):
            while tags:
                ready = graph.vpull()
                yield tags.popleft(), ready

    for n, (tag, picture) in enumerate(pictures):
        if n == 0:
            layout = f"video_size={picture.width}x{picture.height}:pix_fmt={picture.format.name}"
            colours = f"colorspace={int(picture.colorspace)}:range={int(picture.color_range)}"
            source = graph.add("buffer", f"{layout}:{colours}:time_base=1/25")
            graph.link_nodes(source, graph.add("yadif"), graph.add("buffersink")).configure()
        picture.pts = n
        tags.append(tag)
        yield from push(picture)
    yield from push(None)
