"""A long video as files of ten minutes, each of which plays by itself and is named after its start."""

import re
from contextlib import ExitStack
from pathlib import Path

from passerby.arrays import Image
from passerby.video.source import Source
from passerby.video.write import video_writer

PIECE_SECONDS = 600
_FIRST_PIECE = "video.mp4"
_NAME = re.compile(r"video(?:-(\d{3,})h(\d\d)m(\d\d)s)?\.mp4")


def list_pieces(folder: Path) -> list[tuple[int, str]]:
    """Each piece's start in seconds and its name, in order."""
    matches = filter(None, (_NAME.fullmatch(path.name) for path in folder.iterdir()))
    return sorted((3600 * int(m[1] or 0) + 60 * int(m[2] or 0) + int(m[3] or 0), m[0]) for m in matches)


class PieceWriter(ExitStack):
    """A live source's pieces grow in place. Others appear whole, as the next begins or the block ends."""

    def __init__(self, folder: Path, source: Source, threads: int) -> None:
        super().__init__()
        self._folder, self._source, self._threads = folder, source, threads
        self._start = self._end = 0

    def write(self, image: Image, time: float) -> bool:
        """Whether a piece ended before this picture."""
        ended = 0 < self._end <= time
        if time >= self._end:
            self.close()
            self._start = start = int(time)
            self._end = (start // PIECE_SECONDS + 1) * PIECE_SECONDS
            name = f"video-{start // 3600:03d}h{start // 60 % 60:02d}m{start % 60:02d}s.mp4"
            path, source = self._folder / (name if start else _FIRST_PIECE), self._source
            size = image.shape[1], image.shape[0]
            self._write = self.enter_context(
                video_writer(path, size, source.footage.fps, threads=self._threads, growing=source.live)
            )
        self._write(image, time - self._start)
        return ended
