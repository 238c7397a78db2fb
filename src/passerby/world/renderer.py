"""Draws scenery once per camera position, and whatever moves over it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from passerby.arrays import Floats, Image
from passerby.camera import Camera
from passerby.world import raster
from passerby.world.daylight import Light
from passerby.world.filming import aimed, eye_of
from passerby.world.mesh import Mesh
from passerby.world.raster import Layer
from passerby.world.shading import Canvas, Lighting, darken, shade

SAMPLES = 2  # per pixel, each way
_SHADOW_MAP = 640  # texels a side
_SUN_DISTANCE = 1000.0  # metres
_CONTACT_SOFTNESS = 0.11  # metres


class Drawn(NamedTuple):
    """One mesh in a picture."""

    layer: Layer
    points: Floats  # projected, as `raster` has them
    visible: int  # samples in which it is the nearest thing


class Picture(NamedTuple):
    image: Image
    nearness: Floats  # per sample, 1 / depth of the nearest thing
    scenery: Floats  # the same for the scenery alone
    drawn: list[Drawn]


def _triple(values: Floats) -> raster.Triple:
    x, y, z = map(float, values)
    return x, y, z


def _matrix(camera: Camera, scale: float = 1.0) -> Floats:
    return np.diag([scale, scale, 1]) @ camera.intrinsics @ camera.pose


def _draw_into(layer: Layer, mesh: Mesh, matrix: Floats) -> None:
    raster.draw(mesh, raster.project(mesh.points, matrix)[0], layer)


def _alone(mesh: Mesh, matrix: Floats, size: tuple[int, int]) -> tuple[Layer, Floats]:
    """The mesh in a layer of its own, made of whole pixels, and its projected points."""
    points, box = raster.project(mesh.points, matrix)
    if points[:, 2].min() <= raster.NEAR < points[:, 2].max():
        box = np.array([-np.inf, -np.inf, np.inf, np.inf])
    corners = np.floor(box / SAMPLES + (0, 0, 1, 1)).clip(0, size * 2)
    layer = raster.empty_layer(*(SAMPLES * int(corner) for corner in corners))
    if layer.nearness.size:
        raster.draw(mesh, points, layer)
    return layer, points


class Renderer:
    def __init__(self, scenery: Mesh, light: Light, centre: Floats, radius: float) -> None:
        """Shadows fall within `radius` metres of `centre`, a place on the ground."""
        self._scenery, self._light = scenery, light
        x, y, z = light.toward
        focal = _SHADOW_MAP / 2 / radius * _SUN_DISTANCE
        eye = np.append(centre, 0) + _SUN_DISTANCE * light.toward
        sun = _matrix(aimed((_SHADOW_MAP, _SHADOW_MAP), focal, eye, np.arctan2(-y, -x), np.arcsin(z)))
        shadows = raster.empty_layer(0, 0, _SHADOW_MAP, _SHADOW_MAP)
        aloft = scenery.points[scenery.faces, 2].max(axis=1) > 0
        casters = {name: getattr(scenery, name)[aloft] for name in ("faces", "uvs", "parts")}
        _draw_into(shadows, scenery._replace(**casters), sun)
        self._lighting = Lighting(
            toward=_triple(light.toward),
            sun=_triple(light.sun),
            sky=_triple(light.sky),
            bounce=_triple(0.2 * light.sky + 0.12 * z * light.sun),
            lamps=light.lamps,
            haze=light.haze,
            shadow_matrix=sun,
            shadow_map=shadows.nearness,
            shadow_texel=2 * radius / _SHADOW_MAP,
        )

    def background(self, camera: Camera, behind: Image) -> Canvas:
        """The scenery, in front of a picture of the camera's size."""
        height, width = behind.shape[:2]
        layer = raster.empty_layer(0, 0, SAMPLES * width, SAMPLES * height)
        points = raster.project(self._scenery.points, _matrix(camera, SAMPLES))[0]
        raster.draw(self._scenery, points, layer)
        under = behind * np.float32(1 / 255)
        canvas = Canvas(layer.nearness, under, under.copy(), np.zeros((height, width, 2), np.float32))
        shade(self._scenery, points, layer, _triple(eye_of(camera)), self._lighting, canvas)
        return canvas

    def picture(self, camera: Camera, background: Canvas, meshes: Sequence[Mesh]) -> Picture:
        """The meshes, and their shadows, over a `background` of the same camera, which is left unchanged."""
        size = background.colour.shape[1], background.colour.shape[0]
        nearness, matrix = background.nearness.copy(), _matrix(camera, SAMPLES)
        layers = [_alone(mesh, matrix, size) for mesh in meshes]
        for layer, _ in layers:
            nearest = raster.window(layer, nearness)
            np.maximum(nearest, layer.nearness, out=nearest)
        under = self._with_shadows(camera, background, meshes)
        canvas = Canvas(nearness, under, under.copy(), np.empty_like(background.floor))
        lighting, eye = self._shaded_by(meshes), _triple(eye_of(camera))
        drawn = [
            Drawn(layer, points, shade(mesh, points, layer, eye, lighting, canvas))
            for mesh, (layer, points) in zip(meshes, layers, strict=True)
        ]
        image = np.asarray(cv2.convertScaleAbs(canvas.colour, alpha=255), dtype=np.uint8)
        return Picture(image, nearness, background.nearness, drawn)

    def _shaded_by(self, meshes: Sequence[Mesh]) -> Lighting:
        """The lighting in which the meshes shade themselves and each other, where the sun is strong."""
        if self._light.sun[1] < 0.6 * self._light.sky[1]:
            return self._lighting
        shadows = raster.empty_layer(0, 0, _SHADOW_MAP, _SHADOW_MAP)
        shadows.nearness[:] = self._lighting.shadow_map
        for mesh in meshes:
            _draw_into(shadows, mesh, self._lighting.shadow_matrix)
        return self._lighting._replace(shadow_map=shadows.nearness)

    def _with_shadows(self, camera: Camera, background: Canvas, meshes: Sequence[Mesh]) -> Floats:
        """The background, darkened where the meshes keep the sun or the sky off the ground.

        Flattening them onto the ground gives shadows as fine as the picture, which a shadow map cannot.
        """
        if not meshes:
            return background.colour
        height, width = background.colour.shape[:2]
        depth = np.median([mesh.points[0] @ camera.pose[2, :3] + camera.pose[2, 3] for mesh in meshes])
        metre = camera.intrinsics[0, 0] / max(depth, 2.0)
        slant = np.clip(eye_of(camera)[2] / max(depth, 2.0), 0.1, 1)
        masks: list[np.ndarray] = []
        for toward, softness in ((self._light.toward, self._light.softness), ((0, 0, 1), _CONTACT_SOFTNESS)):
            flatten = np.eye(4)
            flatten[:3, 2] -= np.divide(toward, toward[2])
            layer = raster.empty_layer(0, 0, (width + 1) // 2, (height + 1) // 2)
            matrix = _matrix(camera, 0.5) @ flatten
            for mesh in meshes:
                _draw_into(layer, mesh, matrix)
            blur = min(softness * metre / 2, 8)
            mask: np.ndarray = (layer.nearness > 0).view(np.uint8) * np.uint8(255)
            mask = cv2.GaussianBlur(mask, (0, 0), blur + 0.4, sigmaY=blur * slant + 0.4)
            masks.append(cv2.resize(mask, None, fx=2, fy=2))
        return darken(background, *masks)
