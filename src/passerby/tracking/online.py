"""The online tracker: one call for each frame, never looking ahead."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from passerby.appearance import describe
from passerby.arrays import Floats, Image, Ints
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.people import People
from passerby.tracking import lifecycle
from passerby.tracking.assignment import assign, no_candidates
from passerby.tracking.camera_motion import steady
from passerby.tracking.kalman import FILTER
from passerby.tracking.likeness import CONTRAST
from passerby.tracking.matching import propose
from passerby.tracking.noise import VARIANTS, first_guess
from passerby.tracking.poses import body_speed, carry
from passerby.tracking.scores import SCALE
from passerby.tracking.settings import Settings
from passerby.tracking.sightings import SIGHTING, measure
from passerby.tracking.state import SCENE, TRACK

if TYPE_CHECKING:
    from passerby.tracking.background import Background

MAX_PEOPLE = 2000  # in one frame
_CARRIED = ("joints", "joint_scores", "hidden", "motion", "appearance")
_UNKNOWN = (math.nan, math.nan)


class Tracker:
    """Gives identities to the people in one frame after another. Use one for each video.

    Args:
        camera: a fixed camera's calibration, which adds `ground` to the results.
        size: the pictures' width and height, if none will be given; it tells when someone has left.
        settings: for experiments; the defaults serve every detector and frame rate.
    """

    def __init__(
        self,
        camera: Camera | None = None,
        *,
        size: tuple[int, int] | None = None,
        settings: Settings | None = None,
    ) -> None:
        if camera is not None and size is not None:
            camera.check_size(size)
        self.camera = camera
        self.settings = (settings or Settings()).record()
        # What has been learned of the scene, and the last frame's sightings. Repair reads these.
        self.noise, self._tallies = first_guess()
        self.scene, self._scale, self.contrast = (np.zeros(1, kind)[0] for kind in (SCENE, SCALE, CONTRAST))
        self.scene["extent"] = (0, 0, *(size or (camera and camera.size) or (0, 0)))
        self.wobble = np.zeros(0)
        self.sightings, self.looks = np.zeros(0, SIGHTING), np.zeros((0, 0), np.float32)
        # One slot for each track, in each of these.
        self._tracks = np.zeros(0, TRACK)
        self._filters = np.zeros((0, VARIANTS, 4), FILTER)
        self._remembered = np.zeros((0, 0), np.float32)
        self._last_seen: dict[str, np.ndarray] = {}
        self._time = self._looked = -math.inf
        self._background: Background | None = None

    def update(self, people: People | None, time: float, image: Image | None = None) -> People:
        """Take in one frame, and return the people in it with their `ids`, `seen` and `rows`.

        Args:
            people: the frame's detections, or None if the detector did not run on it.
            time: the frame's timestamp in seconds.
            image: the RGB picture that the boxes are in; it gives appearance and the camera's motion.
        """
        self.take(people, time, image)
        return self._report(people is not None)

    def take(self, people: People | None, time: float, image: Image | None = None) -> None:
        """The first half of `update`, for callers that want no result yet."""
        time = float(time)
        if not (math.isfinite(time) and time >= self._time):
            raise PasserbyError(
                f"the time went from {self._time:g} s to {time:g} s; give frames in order, "
                "and use a new Tracker for each video"
            )
        if people is not None:
            self._measure(people, image)
        waited, seconds = (time - then if then > -math.inf else 0.0 for then in (self._time, self._looked))
        self._time = time
        if seconds > self.settings["patience"]:
            self._tracks["serial"] = 0
        lifecycle.advance(self._tracks, self._filters, self.noise, waited, self.settings)
        if people is not None:
            self._looked = time
            self._match(people, seconds, _UNKNOWN if image is None else self._shift(image, people))

    def _measure(self, people: People, image: Image | None) -> None:
        count = len(people.scores)
        if count > MAX_PEOPLE:
            raise PasserbyError(
                f"{count} detections in one frame, but the limit is {MAX_PEOPLE}; drop the weakest"
            )
        if image is not None:
            self._check_image(image)
        looks = people.appearance
        if looks is None and image is not None:
            looks = describe(image, people.boxes, people.joints, people.hidden)
        if looks is not None and count and looks.shape[1] != len(self.wobble):
            if len(self.wobble):
                raise PasserbyError(
                    f"appearance had {len(self.wobble)} numbers, and now has {looks.shape[1]}"
                )
            self.wobble = np.zeros(looks.shape[1])
            self._remembered = np.full((len(self._tracks), looks.shape[1]), np.nan, np.float32)

        sightings = np.zeros(count, SIGHTING)
        bad = measure(people.boxes, people.scores, self._scale, self.settings, sightings)
        if bad >= 0:
            raise PasserbyError(
                f"detection {bad} has box {people.boxes[bad].tolist()} and score {people.scores[bad]:g}; "
                "both must be finite, and the box x1, y1, x2, y2 with x1 <= x2 and y1 <= y2"
            )
        if people.motion is not None:
            sightings["speed"] = body_speed(people)
        if self.camera is not None:
            sightings["ground"] = self.camera.locate(people.boxes)
        self.sightings = sightings
        self.looks = np.empty((count, len(self.wobble)), np.float32)
        if self.looks.size:
            self.looks[:] = np.nan if looks is None else looks

    def _check_image(self, image: Image) -> None:
        if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8 or not image.size:
            raise PasserbyError(
                f"the image must be (height, width, 3) uint8, not {image.shape} {image.dtype}"
            )
        if self.camera is not None:
            self.camera.check_size((image.shape[1], image.shape[0]))

    def _shift(self, image: Image, people: People) -> tuple[float, float]:
        if self._background is None:
            from passerby.tracking.background import Background  # OpenCV is slow to load

            self._background = Background()
            self.scene["extent"] = (0, 0, image.shape[1], image.shape[0])
        return self._background.shift(image, people.boxes[self.sightings["quality"] > 0.5])

    def _match(self, people: People, seconds: float, shift: tuple[float, float]) -> None:
        sightings, scene, settings, noise = self.sightings, self.scene, self.settings, self.noise
        self._make_room(int(scene["alive"]) + len(sightings))
        tracks, filters, remembered = self._tracks, self._filters, self._remembered
        columns, gains = no_candidates(len(tracks))
        owners, confidence = np.empty(len(sightings), np.int64), np.empty(len(sightings))
        looks = self.looks, self.wobble, self.contrast

        steady(tracks, filters, noise, sightings, shift, seconds, scene, settings, columns, gains)
        propose(tracks, filters, noise, remembered, sightings, *looks, seconds, settings, columns, gains)
        assign(columns, gains, owners, confidence)
        sightings["confidence"] = confidence
        lifecycle.correct(tracks, filters, noise, self._tallies, sightings, owners, seconds, scene, settings)
        if self.looks.size:
            lifecycle.remember(
                tracks,
                remembered,
                sightings,
                self.looks,
                owners,
                self.wobble,
                self.contrast,
                seconds,
                settings,
            )
        lifecycle.judge(
            tracks,
            filters,
            people.boxes,
            people.scores,
            sightings,
            owners,
            seconds,
            self._scale,
            scene,
            settings,
        )
        if len(owners):
            self._keep_columns(people, owners)

    def _make_room(self, needed: int) -> None:
        if needed <= len(self._tracks):
            return

        def longer(table: np.ndarray) -> np.ndarray:
            return np.concatenate([table, np.zeros((needed + 8 - len(table), *table.shape[1:]), table.dtype)])

        self._tracks, self._filters, self._remembered = map(
            longer, (self._tracks, self._filters, self._remembered)
        )
        self._last_seen = {name: longer(column) for name, column in self._last_seen.items()}

    def _keep_columns(self, people: People, owners: Ints) -> None:
        """Store each track's last detection, to stand in for the person while they are hidden."""
        given = {name: column for name in _CARRIED if (column := getattr(people, name)) is not None}
        if not given:
            self._last_seen = {}
            return
        given["boxes"] = people.boxes
        if given.keys() != self._last_seen.keys():
            self._last_seen = {
                n: np.zeros((len(self._tracks), *c.shape[1:]), c.dtype) for n, c in given.items()
            }
            self._tracks["watched"][self._tracks["row"] < 0] = 0  # nothing is stored to show them with
        rows = np.flatnonzero(owners >= 0)
        for name, column in given.items():
            self._last_seen[name][owners[rows]] = column[rows]

    def _report(self, looked: bool) -> People:
        numbers, values = (
            np.empty((3, len(self._tracks)), np.int64),
            np.empty((len(self._tracks), 5), np.float32),
        )
        count = lifecycle.report(self._tracks, self._filters, self.scene, self.settings, numbers, values)
        slots, ids, rows = numbers[:, :count]
        boxes: Floats = values[:count, :4].copy()
        columns = {name: column[slots] for name, column in self._last_seen.items()}
        seen = rows >= 0
        if not looked:
            rows = np.full(count, -1)
        if columns:
            carry(columns, boxes, rows < 0, ~seen)
        columns.update(boxes=boxes, scores=values[:count, 4].copy(), ids=ids, seen=seen, rows=rows)
        if self.camera is not None:
            columns["ground"] = self.camera.locate(boxes).astype(np.float32)
        return People.adopt(columns)
