"""A scene: scenery, light, a camera and a crowd, which can be rendered at any time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from passerby.arrays import Floats, Image, Ints
from passerby.camera import Camera
from passerby.world import rig
from passerby.world.casting import Person
from passerby.world.crowd import Crowd
from passerby.world.filming import Shot
from passerby.world.labels import Truth, label
from passerby.world.mesh import Mesh
from passerby.world.posing import pose
from passerby.world.renderer import Renderer
from passerby.world.rotations import Z, about, apply
from passerby.world.scenery import Vehicle
from passerby.world.shading import Canvas

_SHADOW_REACH = 3.0  # metres: someone this far outside the picture may still darken it


@dataclass(frozen=True, eq=False)
class Scene:
    """Made by `World`. The crowd's first members are the `people`, and the rest push the `trolleys` along."""

    shot: Shot
    renderer: Renderer
    backdrop: Image  # what is behind everything, as the camera sees it at time 0
    crowd: Crowd
    people: Sequence[Person]
    trolleys: Sequence[Mesh] = ()
    vehicles: Sequence[Vehicle] = ()

    def render(self, time: float) -> tuple[Image, Truth]:
        """The RGB picture and its truth at that many seconds. The order of calls makes no difference."""
        camera = self.shot.at(time)
        everyone = np.arange(len(self.people) + len(self.trolleys))
        places = self.crowd.at(np.full((len(everyone), 1), time), everyone)[:, 0]
        depths, in_view = _in_view(camera, places[:, :2], _SHADOW_REACH)
        who = np.flatnonzero(in_view[: len(self.people)])
        moves = self.moves(who, time)
        figures = [self.people[n].figure for n in who.tolist()]
        # Someone who only casts a shadow needs no detail.
        fineness = camera.intrinsics[0, 0] / np.maximum(depths, 0.3) * _in_view(camera, places[:, :2], 1.5)[1]
        bodies = [figure.posed(*rest) for figure, *rest in zip(figures, moves, fineness[who], strict=True)]
        things = [
            mesh.moved((x, y, 0), about(Z, heading))
            for mesh, (x, y, heading) in zip(self.trolleys, places[len(self.people) :], strict=True)
        ]
        things += [vehicle.at(time) for vehicle in self.vehicles]
        things = [thing for thing in things if _in_view(camera, thing.points[:1, :2], 6)[1][0]]
        background = self._still if camera is self.shot.start else self._background(camera)
        picture = self.renderer.picture(camera, background, [body.mesh for body in bodies] + things)
        carriers = moves[:, rig.JOINT_BONES]
        joints = np.reshape([figure.joints for figure in figures], carriers.shape[:3])
        return picture.image, label(
            camera, picture, who + 1, bodies, apply(carriers[..., :3], joints) + carriers[..., 3]
        )

    def moves(self, who: Ints, time: float) -> Floats:
        """(N, bones, 3, 4) transforms of those people's bones, from rest to the world."""
        if not len(who):
            return np.empty((0, len(rig.BONES), 3, 4))
        pivots = np.array([self.people[n].figure.pivots for n in who], dtype=float)
        return pose(
            [self.people[n].manner for n in who], pivots, lambda times: self.crowd.at(times, who), time
        )

    @cached_property
    def _still(self) -> Canvas:
        return self.renderer.background(self.shot.start, self.backdrop)

    def _background(self, camera: Camera) -> Canvas:
        """The backdrop is far away, so only the camera's turning moves it."""
        now, start = (view.intrinsics @ view.pose[:, :3] for view in (camera, self.shot.start))
        size = self.backdrop.shape[1::-1]
        turned = cv2.warpPerspective(
            self.backdrop, now @ np.linalg.inv(start), size, borderMode=cv2.BORDER_REFLECT
        )
        return self.renderer.background(camera, np.asarray(turned, dtype=np.uint8))


def _in_view(camera: Camera, places: Floats, margin: float) -> tuple[Floats, np.ndarray]:
    """The depth of a point 1 m above each place, and whether it is within `margin` metres of the view."""
    assert camera.size is not None
    points = np.c_[places, np.ones((len(places), 2))] @ camera.pose.T
    focal, centre = camera.intrinsics.diagonal()[:2], camera.intrinsics[:2, 2]
    slopes = np.maximum(centre, camera.size - centre) / focal
    outside = (np.abs(points[:, :2]) - slopes * points[:, 2:]) / np.hypot(1, slopes)
    return points[:, 2], (outside < margin).all(axis=1) & (points[:, 2] > -0.3)
