"""What is true of the people in a picture, read from the renderer's buffers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.camera import Camera
from passerby.people import People
from passerby.skeleton import FROM_JTA
from passerby.world import raster, rig
from passerby.world.figure import Rigged
from passerby.world.renderer import SAMPLES, Drawn, Picture

_CLOSEST = 0.15  # metres: someone with a joint nearer to the camera's plane has no usable labels


@dataclass(frozen=True, eq=False)
class Truth:
    """The N people whose boxes touch the picture, hidden or not. The top left pixel covers 0 to 1.

    Attributes:
        ids: (N,) from 1, the same throughout a scene.
        joints: (N, 22, 2) pixels, in JTA's order; they may lie outside the picture.
        joints_3d: (N, 22, 3) metres from the camera: x right, y down, z forward.
        occluded: (N, 22) whether a thing or another person is in front of the joint.
        self_occluded: (N, 22) whether the person's own body or luggage is. Both are false off the picture.
        boxes: (N, 4) x1, y1, x2, y2 around the whole body without luggage, not clipped to the picture.
        visible_boxes: (N, 4) around what shows of it; NaN when nothing does.
        visible: (N,) the share of the person that shows, from 0 to 1.
        ground: (N, 2) metres: the place under the pelvis.
        camera: the camera at this moment.
    """

    ids: Ints
    joints: Floats
    joints_3d: Floats
    occluded: Bools
    self_occluded: Bools
    boxes: Floats
    visible_boxes: Floats
    visible: Floats
    ground: Floats
    camera: Camera

    def __len__(self) -> int:
        return len(self.ids)

    def people(self) -> People:
        """With the 14 joints of `skeleton.JOINTS`, and the visible share as the score."""
        return People(
            boxes=self.boxes,
            scores=self.visible,
            joints=self.joints[:, FROM_JTA],
            joint_scores=np.ones((len(self), len(FROM_JTA))),
            hidden=(self.occluded | self.self_occluded)[:, FROM_JTA],
            ids=self.ids,
            ground=self.ground,
        )


def label(camera: Camera, picture: Picture, ids: Ints, bodies: Sequence[Rigged], joints: Floats) -> Truth:
    """The truth about the first meshes of the picture, whose joints are at (N, 22, 3) in the world."""
    joints_3d = joints @ camera.pose[:, :3].T + camera.pose[:, 3]
    pixels = camera.project(joints.reshape(-1, 3)).reshape(*joints.shape[:2], 2)
    boxes = np.array([_box(drawn, body) for drawn, body in zip(picture.drawn, bodies, strict=False)])
    boxes = boxes.reshape(-1, 4)
    inside = boxes.clip(0, picture.image.shape[1::-1] * 2)
    shares = (inside[:, 2:] - inside[:, :2]).prod(axis=1) / (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    kept = np.flatnonzero((shares > 0) & (joints_3d[..., 2].min(axis=1) > _CLOSEST))
    samples = np.floor(np.nan_to_num(pixels, nan=-1) * SAMPLES).astype(np.int64)
    self_occluded = np.zeros((len(kept), joints.shape[1]), dtype=bool)
    visible_boxes, visible = np.full((len(kept), 4), np.nan), np.zeros(len(kept))
    for row, n in enumerate(kept.tolist()):
        drawn = picture.drawn[n]
        self_occluded[row] = _self_occluded(drawn.layer, bodies[n], samples[n], joints_3d[n, :, 2])
        if drawn.visible:
            visible[row] = shares[n] * drawn.visible / np.count_nonzero(drawn.layer.nearness)
            visible_boxes[row] = _visible_box(picture, drawn.layer, bodies[n].flesh)
    return Truth(
        ids=ids[kept],
        joints=pixels[kept],
        joints_3d=joints_3d[kept],
        occluded=_occluded(picture, samples, joints_3d[..., 2])[kept],
        self_occluded=self_occluded,
        boxes=boxes[kept],
        visible_boxes=visible_boxes.clip(boxes[kept][:, [0, 1, 0, 1]], boxes[kept][:, [2, 3, 2, 3]]),
        visible=np.where(np.isnan(visible_boxes[:, 0]), 0, visible),
        ground=joints[kept][:, rig.HIP_JOINTS, :2].mean(axis=1),
        camera=camera,
    )


def _box(drawn: Drawn, body: Rigged) -> Floats:
    flesh = drawn.points[: body.mesh.faces[: body.flesh].max() + 1]
    return raster.project(flesh, np.eye(3, 4))[1] / SAMPLES


def _visible_box(picture: Picture, layer: raster.Layer, flesh: int) -> Floats:
    shown = (layer.nearness > 0) & (layer.nearness >= raster.window(layer, picture.nearness))
    shown &= layer.faces < flesh
    columns, rows = np.flatnonzero(shown.any(axis=0)), np.flatnonzero(shown.any(axis=1))
    if not len(rows):
        return np.full(4, np.nan)
    return (np.array([columns[0], rows[0], columns[-1] + 1, rows[-1] + 1]) + layer[:2] * 2) / SAMPLES


def _occluded(picture: Picture, samples: Ints, depths: Floats) -> Bools:
    """(N, 22) whether the scenery, or any mesh but the person's own, lies before each joint."""
    flat = samples.reshape(-1, 2)
    nearest = raster.probe(picture.scenery, 0, 0, flat).reshape(depths.shape)
    for n, (layer, _, _) in enumerate(picture.drawn):
        near = raster.probe(layer.nearness, layer.left, layer.top, flat).reshape(depths.shape)
        near[n : n + 1] = 0
        np.maximum(nearest, near, out=nearest)
    return nearest * depths > 1


def _self_occluded(layer: raster.Layer, body: Rigged, samples: Ints, depths: Floats) -> Bools:
    """(22,) A joint is always under its own flesh: it is hidden by other flesh, or by too much of it."""
    near = raster.probe(layer.nearness, layer.left, layer.top, samples)
    faces = np.where(near > 0, raster.probe(layer.faces, layer.left, layer.top, samples), 0)
    bones = body.bones[body.mesh.faces[faces, 0], 0]
    own = rig.JOINT_FLESH[np.arange(len(bones)), bones] & (faces < body.flesh)
    return near * (depths - np.where(own, rig.JOINT_DEPTHS, 0.07)) > 1
