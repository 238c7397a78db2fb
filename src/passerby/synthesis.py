"""Clips of the virtual world as files: JTA's layout, and a MOTChallenge sequence folder for each."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from passerby import stopping
from passerby.arrays import Image
from passerby.boxes import PEDESTRIAN, to_ltwh
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.executors import core_count, executor, finished, result_of
from passerby.files import scratch_folder
from passerby.formats.calibration import write_camera
from passerby.formats.jta import Poses, jta_writer, video_of
from passerby.formats.sequence import TRUTH_FILE, write_sequence
from passerby.tracks import Footage
from passerby.video.write import video_writer
from passerby.world import Scene, Truth, World
from passerby.world.assets import Split
from passerby.world.filming import Movement

_CLIPS_PER_SEED = 2**32


@dataclass(frozen=True, kw_only=True)
class Clip:
    """Everything that decides a clip. `World.scene` explains the last five; None leaves one to chance."""

    number: int = 0
    seed: int = 0
    split: Split = "train"
    assets: Path | None = None
    photos: tuple[Path, ...] = ()
    size: tuple[int, int] = (960, 540)
    fps: float = 30.0
    seconds: float = 3.0
    heights: tuple[float, float] | None = None
    people: int | None = None
    movement: Movement | None = None
    place: str | None = None
    hour: str | None = None

    @property
    def frames(self) -> int:
        return max(round(self.seconds * self.fps), 1)

    def absolute(self) -> Clip:
        """For a worker, whose current folder is another."""
        photos = tuple(photo.absolute() for photo in self.photos)
        return replace(self, assets=self.assets and self.assets.absolute(), photos=photos)

    def scene(self) -> Scene:
        return _world(self.assets, self.photos, self.split).scene(
            self.seed * _CLIPS_PER_SEED + self.number,
            self.size,
            heights=self.heights,
            people=self.people,
            movement=self.movement,
            place=self.place,
            hour=self.hour,
        )

    def paths(self, folder: Path) -> tuple[Path, Path, Path]:
        """Its sequence folder, its video and its JTA annotations."""
        name = f"seq_{self.number}"
        annotations = folder / "annotations" / self.split / f"{name}.json"
        return folder / "sequences" / self.split / name, video_of(annotations), annotations


_world = lru_cache(maxsize=1)(World)

# Place, hour, camera, head count and the range of heights in pixels.
_TEST_SET: tuple[tuple[str, str | None, Movement, int, tuple[int, int]], ...] = (
    ("street", "sun", "fixed", 20, (60, 300)),
    ("square", "cloud", "fixed", 36, (40, 160)),
    ("hall", None, "fixed", 24, (70, 350)),
    ("street", "night", "fixed", 14, (80, 400)),
    ("square", "dusk", "panning", 22, (50, 250)),
    ("street", "cloud", "carried", 18, (80, 700)),
    ("hall", None, "shaking", 12, (120, 600)),
    ("square", "sun", "fixed", 60, (30, 140)),
    ("street", "dusk", "fixed", 8, (150, 720)),
    ("square", "night", "shaking", 16, (60, 300)),
    ("hall", None, "carried", 20, (90, 700)),
    ("street", "cloud", "fixed", 28, (20, 120)),
    ("square", "cloud", "fixed", 4, (100, 500)),
    ("street", "sun", "panning", 15, (70, 350)),
    ("hall", None, "fixed", 32, (50, 220)),
    ("square", "sun", "fixed", 10, (110, 450)),
)


def held_out_clips(assets: Path | None = None, photos: Sequence[Path] = ()) -> list[Clip]:
    """The test set that stands in for JTA's: fixed, given the same assets and photos."""
    common = Clip(split="test", assets=assets, photos=tuple(photos), size=(1280, 720), seconds=5)
    return [
        replace(common, number=n, place=place, hour=hour, movement=movement, people=people, heights=heights)
        for n, (place, hour, movement, people, heights) in enumerate(_TEST_SET)
    ]


def write_clips(
    clips: Sequence[Clip],
    folder: Path,
    *,
    overwrite: bool = False,
    cores: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[float], None] = lambda clips_done: None,
) -> int:
    """Render the clips into the folder, each whole or not at all. Returns how many poses they hold."""
    taken = [path for clip in clips for path in clip.paths(folder) if path.exists()]
    if taken and not overwrite:
        raise PasserbyError(f"{taken[0]} exists already; choose another folder, or pass --overwrite")
    available = cores or core_count()
    processes = min(available, len(clips))
    poses = 0
    if processes <= 1 and not scheduler:
        for done, clip in enumerate(clips):
            poses += _write_clip(clip, folder, available, lambda share, done=done: progress(done + share))
        return poses
    threads = (cores or 1) if scheduler else available // processes
    with executor(scheduler, processes) as pool:
        jobs = [pool.submit(_write_clip, clip.absolute(), folder.absolute(), threads) for clip in clips]
        for done, job in enumerate(finished(jobs), 1):
            poses += result_of(job)
            progress(done)
    return poses


def _frames(scene: Scene, clip: Clip, threads: int) -> Iterator[tuple[Image, Truth]]:
    """In order, rendered a few at a time."""
    times = np.arange(clip.frames) / clip.fps
    yield scene.render(0.0)  # alone, so that the threads find the people dressed
    with ThreadPoolExecutor(threads) as pool:
        for first in range(1, len(times), 2 * threads):
            yield from pool.map(scene.render, times[first : first + 2 * threads])


def _write_clip(clip: Clip, folder: Path, threads: int, progress: Callable[..., None] | None = None) -> int:
    scene = clip.scene()
    with scratch_folder(folder / f".unfinished-{clip.split}-{clip.number}") as scratch:
        sequence, video, annotations = made = clip.paths(scratch)
        write_sequence(
            sequence, Footage(width=clip.size[0], height=clip.size[1], fps=clip.fps, frames=clip.frames)
        )
        boxes, cameras = [], []
        with (
            video_writer(video, clip.size, clip.fps, crf=18, preset="superfast") as show,
            jta_writer(annotations) as annotate,
        ):
            for frame, (image, truth) in enumerate(_frames(scene, clip, threads)):
                stopping.check()
                show(image, frame / clip.fps)
                annotate(_poses(frame, truth))
                boxes += _truth_rows(frame, truth)
                cameras.append(truth.camera)
                if progress:
                    progress((frame + 1) / clip.frames)
        shutil.copyfile(video, sequence / "video.mp4")
        (sequence / TRUTH_FILE).parent.mkdir()
        (sequence / TRUTH_FILE).write_text("".join(boxes), encoding="ascii")
        _write_cameras(sequence, cameras)
        for part, place in zip(made, clip.paths(folder), strict=True):
            _move(part, place)
    return len(boxes)


def _move(source: Path, target: Path) -> None:
    """File by file, so that whatever else a user keeps in a sequence folder stays."""
    if source.is_dir():
        for entry in source.iterdir():
            _move(entry, target / entry.name)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)


def _poses(frame: int, truth: Truth) -> Poses:
    columns = ("ids", "joints", "joints_3d", "occluded", "self_occluded")
    return Poses(frame=np.full(len(truth), frame), **{name: getattr(truth, name) for name in columns})


def _truth_rows(frame: int, truth: Truth) -> list[str]:
    """As MOT17 has them: counted, a pedestrian, and the visible share."""
    return [
        f"{frame + 1},{person},{','.join(f'{side:.2f}' for side in box)},1,{PEDESTRIAN},{visible:.3f}\n"
        for person, box, visible in zip(truth.ids, to_ltwh(truth.boxes + 1), truth.visible, strict=True)
    ]


def _write_cameras(sequence: Path, cameras: list[Camera]) -> None:
    write_camera(sequence / "camera.yml", cameras[0])
    poses = [np.r_[n, cv2.Rodrigues(c.pose[:, :3])[0][:, 0], c.pose[:, 3]] for n, c in enumerate(cameras, 1)]
    header = "frame,rx,ry,rz,tx,ty,tz"
    np.savetxt(sequence / "camera_poses.csv", poses, fmt="%.9g", delimiter=",", header=header, comments="")
