"""Footage kept as one picture file per frame."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from passerby.errors import PasserbyError
from passerby.tracks import Footage
from passerby.video.pictures import UnreadablePicture, differ_in_shape, list_pictures, read_photo, resize
from passerby.video.source import Bookmark, Frame, Source


def list_frames(folder: Path) -> list[Path]:
    """The folder's frames in order. Among numbered pictures, one without a number is not a frame."""
    paths = list_pictures(folder)
    numbered = [path for path in paths if any(map(str.isdigit, path.stem))]
    if len(numbered) > len(paths) / 2:
        paths = numbered
    for first, second in pairwise(paths):
        if first.stem == second.stem:
            raise PasserbyError(f"{folder}: {first.name} and {second.name} are the same frame; keep one")
    return paths


class FrameFolder(Source):
    """`footage` gives the rate and, if it is known, the number of frames that there should be."""

    counted = True

    def __init__(self, path: Path, pictures: list[Path], footage: Footage) -> None:
        # Where the length is stated, 000007.jpg is the seventh frame even if the sixth is missing.
        numbers = [int(picture.stem) if picture.stem.isdecimal() else 0 for picture in pictures]
        by_name = len(set(numbers)) == len(numbers) and all(1 <= n <= footage.frames for n in numbers)
        self._pictures = [(numbers[n] - 1 if by_name else n, file) for n, file in enumerate(pictures)]
        self._pictures.sort()
        first = next(self._readable(self._pictures, footage.fps), None)
        if first is None:
            raise PasserbyError(f"{path}: no picture can be read; empty or damaged?")
        footage = replace(footage, frames=max(footage.frames, len(pictures)))
        super().__init__(path, list(pictures), footage, first.size)

    def frames(self, after: Bookmark = ()) -> Iterator[Frame]:
        index, read = after or (-1, 0)
        for frame in self._frames(self._pictures[bisect_left(self._pictures, (index + 1,)) :]):
            read += 1
            frame.bookmark = frame.index, read
            yield frame
        self._end_pass(read=read, total=self.footage.frames)

    def sample(self, count: int) -> Iterator[Frame]:
        total = len(self._pictures)
        picks = sorted({int((n + 0.5) * total / count) for n in range(count)})
        return self._frames(self._pictures[n] for n in picks)

    def from_before(self, start: float) -> Iterator[Frame]:
        return self._frames(pair for pair in self._pictures if pair[0] + 1 > start * self.footage.fps)

    def _frames(self, pictures: Iterable[tuple[int, Path]]) -> Iterator[Frame]:
        for frame in self._readable(pictures, self.footage.fps):
            fitted = Frame.of(resize(frame.image, *self.size), frame.index, frame.time)
            fitted.stretched = differ_in_shape(frame.size, self.size)
            yield fitted

    @staticmethod
    def _readable(pictures: Iterable[tuple[int, Path]], fps: float) -> Iterator[Frame]:
        for index, file in pictures:
            try:
                image = read_photo(file)
            except UnreadablePicture:
                continue
            yield Frame.of(image, index, index / fps)
