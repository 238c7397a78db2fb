"""Training crops, packed with tiles: what counts is people per second of training."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from passerby.arrays import Image
from passerby.detection.encode import encode
from passerby.detection.labels import Labels
from passerby.errors import PasserbyError
from passerby.training.degrade import record
from passerby.training.pictures import Pool, Source
from passerby.training.tiles import Tile, cover, cut

SIDE = 320
LOWEST_ROW = 56
COVERED_SHARE = 0.12  # of the tiles from photos

Batch = tuple[Tensor, list[Tensor], list[Tensor]]  # images, target fields, their weights


class Packer:
    def __init__(self, sources: Sequence[Source], random: np.random.Generator) -> None:
        self.pools = [Pool(source) for source in sources]
        self.shares = np.cumsum([source.share for source in sources])
        self.random = random
        self.scenery: Image | None = None  # the latest tile without people, to hide others behind

    def crop(self) -> Tile:
        image = np.empty((SIDE, SIDE, 3), np.uint8)
        labels, unlabelled = [], []
        heights = self._row_heights()
        for top, height in zip(np.cumsum(heights) - heights, heights, strict=True):
            left = 0
            while left < SIDE:
                tile = self._tile(height, SIDE - left)
                image[top : top + height, left : left + tile.image.shape[1]] = tile.image
                labels.append(tile.labels.moved(np.array([[1.0, 0, left], [0, 1, top]])))
                unlabelled.append(tile.unlabelled + np.array([left, top, left, top]))
                left += tile.image.shape[1]
        return Tile(record(image, self.random), Labels.concatenate(labels), np.vstack(unlabelled))

    def _row_heights(self) -> list[int]:
        heights: list[int] = []
        while room := SIDE - sum(heights):
            # Low rows are likelier: they hold more people, and most people in video are small.
            height = int(1.3 * LOWEST_ROW * (SIDE / LOWEST_ROW / 1.3) ** self.random.random() ** 1.4)
            heights.append(room if room - height < LOWEST_ROW else height)
        return self.random.permutation(heights).tolist()

    def _tile(self, height: int, room: int) -> Tile:
        pool = self.pools[np.searchsorted(self.shares, self.random.random() * self.shares[-1])]
        picture = pool.draw(self.random)
        tile = cut(picture, height, room, self.random)
        if picture.everyone_labelled and not len(picture.labels) + len(picture.crowds):
            self.scenery = tile.image
        elif self.scenery is not None and not picture.rendered and self.random.random() < COVERED_SHARE:
            return cover(tile, self.scenery, self.random)
        return tile


class Batches(IterableDataset[Batch | str]):
    """An endless stream, different in each loader process. Bad data ends it with a message.

    The message is passed as a value because torch would bury an exception's in a traceback.
    """

    def __init__(self, sources: Sequence[Source], size: int, seed: int) -> None:
        self.sources, self.size, self.seed = sources, size, seed

    def __iter__(self) -> Iterator[Batch | str]:
        try:
            yield from self._batches()
        except PasserbyError as error:
            yield str(error)

    def _batches(self) -> Iterator[Batch]:
        cv2.setNumThreads(1)
        worker = get_worker_info()
        packer = Packer(self.sources, np.random.default_rng([self.seed, worker.id if worker else 0]))
        while True:
            images: list[Image] = []
            stacks: list[Tensor] = []
            for n in range(self.size):
                crop = packer.crop()
                targets, weights = encode(crop.labels, (SIDE, SIDE), crop.unlabelled)
                images.append(crop.image)
                # Half precision halves what passes between the processes.
                stacks = stacks or [
                    torch.empty(self.size, *f.shape, dtype=torch.half) for f in (*targets, *weights)
                ]
                for stack, field in zip(stacks, (*targets, *weights), strict=True):
                    stack[n] = torch.from_numpy(field)
            yield torch.from_numpy(np.stack(images)), stacks[:4], stacks[4:]
