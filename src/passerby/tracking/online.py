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
from passerby.timeline import Moment
from passerby.tracking import lifecycle
from passerby.tracking.poses import body_speed, carry
from passerby.tracking.settings import Settings
from passerby.tracking.sightings import SIGHTING, measure, put_on_ground
from passerby.tracking.state import first_state

if TYPE_CHECKING:
    from passerby.tracking.background import Background
    from passerby.video.shots import Shots

MAX_PEOPLE = 2000  # in one frame
_CARRIED = ("joints", "joint_scores", "hidden", "motion", "appearance")
_UNKNOWN = (math.nan, math.nan)


class Tracker:
    """Gives identities to the people in one frame after another. Use one for each video.

    A scene cut or a time that goes back ends all tracks. Cuts are known from the `time` of a frame that
    `passerby.read` gave, or else from the pictures, if they are given.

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
        self.camera = camera
        # What has been learned of the scene, and what was made of the last frame. Repair reads these.
        self.state = first_state(settings or Settings())
        self.sightings, self.looks = np.zeros(0, SIGHTING), np.zeros((0, 0), np.float32)
        self._last_seen: dict[str, np.ndarray] = {}  # columns of each slot's last detection
        self._time = self._looked = -math.inf
        self._background: Background | None = None
        self._shots: Shots | None = None
        self._shot: int | None = None
        self.restarted = False  # whether the last frame ended all tracks
        if size := size or (camera.size if camera else None):
            self._set_size(size)

    def update(self, people: People | None, time: float, image: Image | None = None) -> People:
        """Take in one frame, and return the people in it with their `ids`, `seen` and `rows`.

        Args:
            people: the frame's detections, or None if the detector did not run on it.
            time: the frame's timestamp in seconds.
            image: the RGB picture that the boxes are in; it gives appearance and the camera's motion.
        """
        owners = self.take(people, time, image)
        if people is not None and (len(owners) or not self._last_seen):
            self._keep_columns(people, owners)
        slots, ids, rows, seen, boxes, scores = lifecycle.report(self.state)
        if people is None:
            rows[:] = -1
        columns = {name: column[slots] for name, column in self._last_seen.items()}
        if columns:
            carry(columns, boxes, rows < 0, ~seen)
        columns.update(boxes=boxes, scores=scores, ids=ids, seen=seen, rows=rows)
        if self.camera is not None:
            columns["ground"] = self.camera.locate(boxes).astype(np.float32)
        return People.adopt(columns)

    def take(self, people: People | None, time: float, image: Image | None = None) -> Ints:
        """The first half of `update`, for repair. Returns each detection's slot, or -1."""
        if not math.isfinite(time):
            raise PasserbyError(f"the time should be a number of seconds, not {time}")
        if people is not None:
            # Compiled code gets one type of array, whether or not the people's own are read-only.
            boxes, scores = people.boxes.astype(np.float64), people.scores.astype(np.float64)
            self._measure(people, boxes, scores, image)
        self.restarted = self._is_cut(time, None if people is None else image) or time < self._time
        if self.restarted:
            self._end_tracks()
        time = float(time)
        alive = lifecycle.advance(self.state, time - self._time if self._time > -math.inf else 0.0)
        self._time = time
        if people is None:
            return np.empty(0, np.int64)
        seconds, self._looked = time - self._looked if self._looked > -math.inf else 0.0, time

        if alive + len(self.sightings) > len(self.state.tracks):
            self._make_room(alive + len(self.sightings))
        shift = _UNKNOWN if image is None else self._shift(image, people)
        return lifecycle.match(self.state, boxes, scores, self.sightings, self.looks, shift, seconds)

    def _is_cut(self, time: float, image: Image | None) -> bool:
        if isinstance(time, Moment):
            before, self._shot = self._shot, time.shot
            return before not in (None, time.shot)
        if image is None:
            return False
        from passerby.video.shots import Shots, thumbnail_of  # OpenCV is slow to load

        self._shots = self._shots or Shots()
        return self._shots.is_cut(thumbnail_of(image), time)

    def _end_tracks(self) -> None:
        """What has been learned of the detector stays, and ids go on from where they were."""
        self.state.tracks["serial"] = 0
        for name in ("offset", "pan", "unrest", "moving", "frames"):
            self.state.scene[name] = 0
        self._time = self._looked = -math.inf
        self._background = None

    def _set_size(self, size: tuple[int, int]) -> None:
        if self.camera is not None:
            self.camera.check_size(size)
        self.state.scene["extent"], self.state.scene["bounded"] = (0, 0, *size), True

    def _measure(self, people: People, boxes: Floats, scores: Floats, image: Image | None) -> None:
        count, looks = len(people.scores), people.appearance
        if count > MAX_PEOPLE:
            raise PasserbyError(
                f"{count} detections in a frame, but the limit is {MAX_PEOPLE}; drop the weakest"
            )
        if image is not None:
            if np.shape(image)[2:] != (3,) or getattr(image, "dtype", None) != np.uint8 or not image.size:
                raise PasserbyError("the image must be an RGB array of uint8, shaped (height, width, 3)")
            self._set_size((image.shape[1], image.shape[0]))
            if looks is None:
                looks = describe(image, people.boxes, people.joints, people.hidden)
        if looks is not None and count and looks.shape[1] != len(self.state.wobble):
            if len(self.state.wobble):
                raise PasserbyError(
                    f"appearance had {len(self.state.wobble)} numbers, and now has {looks.shape[1]}"
                )
            remembered = np.full((len(self.state.tracks), looks.shape[1]), np.nan, np.float32)
            self.state = self.state._replace(remembered=remembered, wobble=np.zeros(looks.shape[1]))

        sightings = np.zeros(count, SIGHTING)
        bad = measure(boxes, scores, self.state.scale, self.state.settings, sightings)
        if bad >= 0:
            raise PasserbyError(
                f"detection {bad} has box {people.boxes[bad].tolist()} and score {people.scores[bad]:g}; "
                "both must be finite, and the box x1, y1, x2, y2 with x1 <= x2 and y1 <= y2"
            )
        if people.motion is not None:
            sightings["speed"] = body_speed(people)
        if self.camera is not None:
            put_on_ground(sightings, people.boxes, self.camera)
        self.sightings = sightings
        self.looks = np.empty((count, len(self.state.wobble)), np.float32)
        if self.looks.size:
            self.looks[:] = np.nan if looks is None else looks

    def _shift(self, image: Image, people: People) -> tuple[float, float]:
        if self._background is None:
            from passerby.tracking.background import Background  # OpenCV is slow to load

            self._background = Background()
        return self._background.shift(image, people.boxes[self.sightings["quality"] > 0.5])

    def _make_room(self, needed: int) -> None:
        def longer(table: np.ndarray) -> np.ndarray:
            return np.concatenate([table, np.zeros((needed + 8 - len(table), *table.shape[1:]), table.dtype)])

        tracks, filters, remembered = map(longer, self.state[:3])
        self.state = self.state._replace(tracks=tracks, filters=filters, remembered=remembered)
        self._last_seen = {name: longer(column) for name, column in self._last_seen.items()}

    def _keep_columns(self, people: People, owners: Ints) -> None:
        """Store each track's last detection, to stand in for the person while they are hidden."""
        given = {name: column for name in _CARRIED if (column := getattr(people, name)) is not None}
        if not given:
            self._last_seen = {}
            return
        given["boxes"] = people.boxes
        if _layout(given) != _layout(self._last_seen):
            tracks = self.state.tracks
            self._last_seen = {n: np.zeros((len(tracks), *c.shape[1:]), c.dtype) for n, c in given.items()}
            tracks["quality"][tracks["row"] < 0] = 0  # nothing is stored to show them with
        rows = np.flatnonzero(owners >= 0)
        slots = owners[rows]
        for name, column in given.items():
            self._last_seen[name][slots] = column[rows]


def _layout(columns: dict[str, np.ndarray]) -> dict[str, tuple[int, ...]]:
    return {name: column.shape[1:] for name, column in columns.items()}
