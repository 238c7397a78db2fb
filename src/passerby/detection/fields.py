"""What the network predicts for a picture, channel by channel."""

from typing import NamedTuple

import numpy as np

from passerby.arrays import Floats
from passerby.skeleton import JOINTS, LIMBS, MIRROR

STRIDE = 8  # pixels per cell of every field but the heatmaps
HEAT_STRIDE = 4
SIZE_STEP = 32  # the sides of the network's input are multiples of this
TYPICAL_SIDE = 48.0  # box sides are predicted as log(side / this), so that an untrained 0 is sensible
MOTION_UNIT = 8.0  # pixels

CLIP_FRAMES = 8  # that the time linker sees, the present one included
CLIP_STEP = 1 / 7  # seconds between them, unless the video is slower
LONGEST_CLIP_STEP = 0.3  # frames further apart are taken as photos
MEMORY_CHANNELS = 16  # that it keeps of each frame

JOINT_COUNT = len(JOINTS)
HEAT_CHANNELS = 2 * JOINT_COUNT
LIMB_CHANNELS = 2 * len(LIMBS)
MOTION_CHANNELS = 2 * JOINT_COUNT
VISIBLE_BOX, WHOLE_BOX, OFFSETS = 0, 4, 8  # where each part of the body field starts
BODY_CHANNELS = OFFSETS + 2 * JOINT_COUNT


class Fields(NamedTuple):
    """One picture's fields, each (channels, rows, columns). Cell (r, c) is centred on (c + ½, r + ½) strides.

    Attributes:
        heat: 14 heatmaps of visible joints, then 14 of occluded ones, from 0 to 1.
        limbs: part affinity fields: x, y of a unit vector from parent to child along each limb.
        centre: one heatmap of the centres of people's visible parts, from 0 to 1.
        body: around each centre, that person's visible box, whole-body box and joints. A box is the way
            from the cell to its middle in its own widths and heights, then the logs of its sides. A joint
            is the way to it from the cell, in units of the square root of the visible box's area.
        motion: temporal affinity fields: around each joint and along its path, x, y of the way back to
            where it was in the clip's previous frame, in MOTION_UNITs.
    """

    heat: Floats
    limbs: Floats
    centre: Floats
    body: Floats
    motion: Floats

    def mirrored(self) -> "Fields":
        """The fields of the picture's mirror image."""
        heat, limbs, centre, body, motion = (field[..., ::-1] for field in self)
        boxes = body[:OFFSETS] * np.tile([-1, 1, 1, 1], 2).astype(np.float32)[:, None, None]
        twins = [LIMBS.index((MIRROR[parent], MIRROR[child])) for parent, child in LIMBS]
        return Fields(
            heat=heat[[first + joint for first in (0, JOINT_COUNT) for joint in MIRROR]],
            limbs=_mirrored_vectors(limbs, twins),
            centre=centre,
            body=np.concatenate([boxes, _mirrored_vectors(body[OFFSETS:], list(MIRROR))]),
            motion=_mirrored_vectors(motion, list(MIRROR)),
        )


def _mirrored_vectors(field: Floats, twins: list[int]) -> Floats:
    vectors = field.reshape(-1, 2, *field.shape[1:])[twins]
    vectors[:, 0] *= -1
    return vectors.reshape(field.shape)


def by_cell(field: Floats) -> Floats:
    """A field as (rows, columns, channels), for compiled code. The network's are so in memory already."""
    return np.ascontiguousarray(field.transpose(1, 2, 0), np.float32)
