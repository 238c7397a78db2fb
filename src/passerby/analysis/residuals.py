"""How well a calibration fits."""

import numpy as np

from passerby.analysis.measure import Measures
from passerby.analysis.walks import STATURE, Rows
from passerby.arrays import Floats
from passerby.camera import Camera


def point_residuals(camera: Camera, points: Floats) -> Floats:
    """(N, 2) how far off each of the (N, 4) calibration points is, in pixels and in metres."""
    pixels, metres = points[:, :2], points[:, 2:]
    return np.linalg.norm([camera.project(metres) - pixels, camera.to_ground(pixels) - metres], axis=2).T


def describe_fit(measures: Measures, points: Floats) -> list[str]:
    """Sentences about the points that the camera was fitted to or, without any, about people's heights."""
    camera = measures.camera
    if camera is None or camera.estimated:
        return []
    if len(points) == 4:
        return ["Four points always fit exactly, so their residuals prove nothing; add a fifth."]
    if len(points):
        residuals = point_residuals(camera, points)
        pixels, metres = np.sqrt((residuals**2).mean(axis=0))
        worst = int(residuals[:, 0].argmax())
        return [
            f"Calibration residuals: {pixels:.1f} px and {metres:.2f} m RMS over {len(points)} points; "
            f"the worst is point {worst + 1}, at {residuals[worst, 0]:.1f} px."
        ]
    sample = measures.sample
    seen = Rows(sample.rows[sample.seen & np.isfinite(sample.ground[:, 0])])
    if not len(seen.rows) or not camera.pose[:, 2].any():
        return []
    # Calibrations differ on whether Z points up or down.
    up = np.sign(-camera.pose[:, 2] @ camera.pose[:, 3])
    heads = camera.project(np.column_stack([seen.ground, np.full(len(seen.rows), up * STATURE)]))
    expected = seen.feet[:, 1] - heads[:, 1]
    if (expected > 0).mean() < 0.5:
        return ["By this calibration, people would not stand upright in the picture; check it."]
    low, middle, high = np.nanquantile(STATURE * seen.heights / expected, [0.1, 0.5, 0.9])
    misfit = np.nanmedian(np.abs(seen.heights - expected))
    return [
        f"Calibration residuals: boxes are a median {misfit:.1f} px off the height of a {STATURE} m person. "
        f"It makes people {middle:.2f} m tall, 80% of them {low:.2f} to {high:.2f} m."
    ]
