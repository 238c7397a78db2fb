"""Training crops, packed with tiles: what counts is people per second of training."""

from collections.abc import Iterator, Sequence
from itertools import count

import cv2
import numba
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from passerby.arrays import Floats, Image
from passerby.detection.encode import encode
from passerby.detection.fields import CLIP_FRAMES, STRIDE
from passerby.detection.labels import Labels
from passerby.errors import PasserbyError
from passerby.training.degrade import record
from passerby.training.pictures import Pool, Source
from passerby.training.tiles import Tile, blot, cover, cut

SIDE = 320
LOWEST_ROW = 56
COVERED_SHARE, BLOTTED_SHARE = 0.12, 0.25  # of the tiles from photos
CLIP_EVERY = 6  # batches; a clip costs about twice as much as a single frame
CLIP_WORLD_BOOST = 2.5  # only the world has people who really walk
YOUNG_CLIPS = 0.15  # the share that stand for a video's first second

Batch = tuple[Tensor, list[Tensor], list[Tensor]]  # (batch, frames, ...) pictures, targets, weights


class Packer:
    """Makes crops that are single frames, or clips of `frames` frames."""

    def __init__(self, sources: Sequence[Source], frames: int, random: np.random.Generator) -> None:
        self.pools = [Pool(source, frames, random) for source in sources]
        boost = CLIP_WORLD_BOOST if frames > 1 else 1
        self.shares = np.cumsum([source.share * (boost if source.moves else 1) for source in sources])
        self.frames, self.random = frames, random
        self.scenery: Image | None = None  # the latest tile without people, to hide others behind

    def crop(self) -> Tile:
        frames = np.empty((self.frames, SIDE, SIDE, 3), np.uint8)
        labels, unlabelled = [], []
        heights = self._row_heights()
        for top, height in zip(np.cumsum(heights) - heights, heights, strict=True):
            left = 0
            while left < SIDE:
                tile = self._tile(height, SIDE - left)
                width = tile.frames.shape[2]
                frames[:, top : top + height, left : left + width] = tile.frames
                labels.append(tile.labels.moved(np.array([[1.0, 0, left], [0, 1, top]])))
                unlabelled.append(tile.unlabelled + np.array([left, top, left, top]))
                left += width
        frames = record(frames.reshape(-1, SIDE, 3), self.random).reshape(frames.shape)
        if self.frames > 1 and self.random.random() < YOUNG_CLIPS:
            first = self.random.integers(1, self.frames)
            frames[first:] = frames[first]
        return Tile(frames, Labels.concatenate(labels), np.vstack(unlabelled))

    def _row_heights(self) -> list[int]:
        heights: list[int] = []
        while room := SIDE - sum(heights):
            # Low rows are likelier: they hold more people, and most people in video are small.
            height = int(1.3 * LOWEST_ROW * (SIDE / LOWEST_ROW / 1.3) ** self.random.random() ** 1.4)
            heights.append(room if room - height < LOWEST_ROW else height)
        return self.random.permutation(heights).tolist()

    def _tile(self, height: int, room: int) -> Tile:
        pool = self.pools[np.searchsorted(self.shares, self.random.random() * self.shares[-1])]
        picture = pool.draw()
        tile = cut(picture, height, room, self.frames, self.random)
        if picture.everyone_labelled and not len(picture.labels) + len(picture.crowds):
            self.scenery = tile.frames[0]
        elif self.scenery is not None and not picture.rendered:
            chance = self.random.random()
            if chance < COVERED_SHARE + BLOTTED_SHARE:
                return (cover if chance < COVERED_SHARE else blot)(tile, self.scenery, self.random)
        return tile


class Batches(IterableDataset[Batch | str]):
    """An endless stream that starts with clips, and differs in each loader process.

    Bad data ends it with a message, which is a value because torch would bury an exception's in a traceback.
    """

    def __init__(self, sources: Sequence[Source], size: int, seed: Sequence[int]) -> None:
        self.sources, self.size, self.seed = sources, size, seed

    def __iter__(self) -> Iterator[Batch | str]:
        try:
            yield from self._batches()
        except PasserbyError as error:
            yield str(error)

    def _batches(self) -> Iterator[Batch]:
        cv2.setNumThreads(1)
        worker = info.id if (info := get_worker_info()) else 0
        random = np.random.default_rng([*self.seed, worker])
        clips, singles = Packer(self.sources, CLIP_FRAMES, random), Packer(self.sources, 1, random)
        for turn in count(worker):  # the workers take turns, so their clips do not all come together
            yield _batch(singles, self.size) if turn % CLIP_EVERY else _batch(clips, (self.size + 1) // 2)


def _batch(packer: Packer, size: int) -> Batch:
    pictures, stacks = [], list[Tensor]()
    for n in range(size):
        crop = packer.crop()
        targets, weights = encode(crop.labels, (SIDE, SIDE), crop.unlabelled)
        pictures.append(crop.frames)
        fields = [torch.from_numpy(_as_predicted(field)) for field in (*targets, *weights)]
        # Half precision halves what passes between the processes.
        stacks = stacks or [torch.empty(size, *field.shape, dtype=torch.half) for field in fields]
        for stack, field in zip(stacks, fields, strict=True):
            stack[n] = field
    stacks = [stack.permute(0, 3, 1, 2) for stack in stacks]
    return torch.from_numpy(np.stack(pictures)), stacks[: len(targets)], stacks[len(targets) :]


@numba.njit(cache=True)
def _as_predicted(field: Floats) -> Floats:
    """A field in the order that the network keeps it in memory; any other makes the loss far slower."""
    cells = SIDE // STRIDE
    finer = field.shape[1] // cells
    result = np.empty((cells, cells, len(field) * finer**2), np.float32)
    for row in range(field.shape[1]):
        for channel in range(len(field)):
            for part in range(finer):
                slot = (channel * finer + row % finer) * finer + part
                for cell in range(cells):
                    result[row // finer, cell, slot] = field[channel, row, cell * finer + part]
    return result
