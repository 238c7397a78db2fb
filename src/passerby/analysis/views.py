"""The page's two maps: the scene as the camera sees it, and the ground from above."""

import base64
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from passerby.analysis.measure import Measures
from passerby.arrays import Floats, Image

_HEAT_CELLS = 240  # along the longer side
_ABOVE_PIXELS = 800
_USUAL_SIZE = (1280, 720)


def picture_size(measures: Measures) -> tuple[int, int]:
    """Where only boxes were given, a size that holds nearly all of them."""
    footage = measures.footage
    if footage.width and footage.height:
        return footage.width, footage.height
    if not len(measures.sample.rows):
        return _USUAL_SIZE
    width, height = (1.1 * np.quantile(measures.sample.feet, 0.999, axis=0)).clip(64, 8192)
    return int(width), int(height)


def scene_view(measures: Measures, scene: Image | None) -> dict[str, Any] | None:
    if measures.boxless:
        return None
    box = np.array([0, 0, *picture_size(measures)])
    outlines = [counted.mark.outline for counted in measures.counted]
    return _view(box, scene, measures.sample.feet, [(w.id, w.feet) for w in measures.paths], outlines)


def above_view(measures: Measures, scene: Image | None) -> dict[str, Any] | None:
    """In metres, with y turned over, since it points up on a map and down on a page."""
    flip, camera = np.array([1, -1]), measures.camera
    places = measures.sample.ground * flip
    if not len(places := places[np.isfinite(places).all(axis=1)]):
        return None
    low, high = np.quantile(places, [0.01, 0.99], axis=0)
    extent = 1.2 * (high - low) + 2
    extent = np.maximum(extent, extent[::-1] * (4 / 3, 3 / 4))  # the shape of a picture
    box = np.r_[(low + high - extent) / 2, extent]
    ground = None
    if camera and scene is not None:
        columns, rows = (extent * _ABOVE_PIXELS / extent.max()).round().astype(int)
        cells = np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))).reshape(-1, 2) + 0.5
        metres = (box[:2] + cells * extent / (columns, rows)) * flip
        pixels = camera.project(metres)
        # A lens's polynomial folds far-off ground back into the picture.
        near = np.flatnonzero(((pixels >= 0) & (pixels < picture_size(measures))).all(axis=1))
        true = near[np.abs(camera.to_ground(pixels[near]) - metres[near]).max(axis=1, initial=0) < 0.1]
        lookup = np.full(pixels.shape, -9, np.float32)
        lookup[true] = pixels[true] * scene.shape[1] / picture_size(measures)[0]
        x, y = lookup.T.reshape(2, rows, columns).copy()
        ground = np.asarray(cv2.remap(scene, x, y, cv2.INTER_LINEAR, borderValue=(24, 28, 36)), np.uint8)
    outlines = [counted.mark.outline for counted in measures.counted]
    outlines = [camera.to_ground(o) * flip if camera and not measures.boxless else o * flip for o in outlines]
    return _view(box, ground, places, [(w.id, w.ground * flip) for w in measures.paths], outlines)


def _view(
    box: Floats,
    picture: Image | None,
    places: Floats,
    paths: Sequence[tuple[int, Floats]],
    marks: list[Floats],
) -> dict[str, Any]:
    def listed(points: Floats) -> list[float]:
        return list(points[np.isfinite(points).all(axis=1)].round(1 if box[2] > 300 else 2).ravel().tolist())

    return {
        "box": box.tolist(),
        "picture": None if picture is None else _address(picture[..., ::-1], "jpeg"),
        "heat": _address(_heat(places, box), "png"),
        "paths": [[person, listed(points)] for person, points in paths],
        "marks": [listed(points) for points in marks],
    }


def _heat(places: Floats, box: Floats) -> np.ndarray:
    """BGRA; brighter where more time was spent."""
    columns, rows = (box[2:] * _HEAT_CELLS / box[2:].max()).round().clip(1).astype(int)
    bounds = [(box[1], box[1] + box[3]), (box[0], box[0] + box[2])]
    counts = np.histogram2d(places[:, 1], places[:, 0], (rows, columns), bounds)[0]
    smooth = cv2.GaussianBlur(counts, (0, 0), 2.5)
    # One person who stands still would otherwise outshine every walker.
    level = np.sqrt(smooth / (np.quantile(smooth[counts > 0], 0.98) if counts.any() else 1)).clip(0, 1)
    colours = cv2.applyColorMap((60 + 195 * level).astype(np.uint8), cv2.COLORMAP_INFERNO)
    return np.dstack([colours, (215 * (2.5 * level).clip(0, 1)).astype(np.uint8)])


def _address(image: np.ndarray, kind: str) -> str:
    quality = [cv2.IMWRITE_JPEG_QUALITY, 82] if kind == "jpeg" else []
    encoded = cv2.imencode(f".{kind}", image, quality)[1].tobytes()
    return f"data:image/{kind};base64,{base64.b64encode(encoded).decode()}"
