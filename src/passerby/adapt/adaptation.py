"""`adapt`: checks what it is given, learns for as long as that pays, and writes the model and its page."""

from __future__ import annotations

import logging
import math
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TYPE_CHECKING

from passerby import stopping
from passerby.adapt.clock import Clock
from passerby.adapt.mining import check_camera
from passerby.adapt.site import SHORTEST, Show, too_short, visit
from passerby.camera import Camera
from passerby.detection.model import SHIPPED, read_model
from passerby.errors import PasserbyError
from passerby.files import refuse_to_overwrite, whole_file
from passerby.formats.mot import read_truth
from passerby.formats.sequence import TRUTH_FILE
from passerby.pipeline import AnyPath
from passerby.sources import AnySource, locate, read, read_calibration

if TYPE_CHECKING:
    from passerby.adapt.learning import Effort

MINUTES = 20.0
_RESERVE = 0.05  # of the time, for the step that is under way at the end, and for writing

log = logging.getLogger("passerby")


@dataclass(frozen=True)
class Adaptation:
    """What `adapt` wrote.

    Attributes:
        gained: if false, `model` is a copy of the one that learning started from.
        before, after: figures on held-back data, the deciding one first; empty if no round got that far.
        summary: a sentence for the user.
    """

    model: Path
    page: Path
    gained: bool
    before: dict[str, float]
    after: dict[str, float]
    summary: str


def adapt(
    source: AnySource,
    output: AnyPath,
    *,
    camera: AnyPath | Camera | None = None,
    model: AnyPath | None = None,
    minutes: float = MINUTES,
    fps: float | None = None,
    assets: AnyPath | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    effort: Effort | None = None,
    show: Show = lambda what, done, total: None,
    tell: Callable[[str], None] = log.info,
) -> Adaptation:
    """Learn one fixed camera's occlusions, and write a model for `track` with a page beside it.

    Args:
        source: a video, a folder of frames, or a MOTChallenge sequence, whose labels are used if it has any.
        camera: a calibration with heights. Without one, the viewpoint is estimated from the people.
        model: the one to start from; by default the one in the package.
        minutes: a limit on the time that this takes.
        fps: the true frame rate, where the source states none or a wrong one.
        assets: more clothes and motion for the virtual world.
        threads: by default one for each core.
        overwrite: replace `output` and its page, if they exist.
        effort: how much a round does.
        show: is given what is being done, how much of it is, and of how much (0 if unknown).
        tell: is given a line for each result on the way.
    """
    if not 0 < minutes < math.inf:
        raise PasserbyError(f"the minutes should be a positive number, not {minutes}")
    clock, place = Clock(60 * minutes * (1 - _RESERVE)), locate(source)
    if not isinstance(place, Path):
        raise PasserbyError(f"{place}: adapt cannot learn from a live source; record a few minutes to a file")
    video, title = read(place, fps, threads=threads or 0), place.resolve().name
    if 0 < video.footage.frames < SHORTEST * video.footage.fps:
        raise too_short(title)
    start, output = Path(model or SHIPPED), Path(output)
    read_model(start)
    inputs = [SHIPPED, start, place / TRUTH_FILE, *video.files]
    if isinstance(camera, str | os.PathLike):
        inputs.append(Path(camera))
        camera = read_calibration(Path(camera), video.footage)[0]
    if camera:
        check_camera(camera)
        camera.check_size(video.size)
    truth = read_truth(place / TRUTH_FILE) if (place / TRUTH_FILE).is_file() else None
    if truth is not None and not len(truth):
        raise PasserbyError(f"{place / TRUTH_FILE} has no boxes; remove it to adapt without labels")
    if assets and not Path(assets).is_dir():
        raise PasserbyError(f"{assets}: no such folder")
    _check_output(output, inputs, overwrite)
    _check_output(page := output.with_name(output.name + ".html"), inputs, overwrite)
    try:
        from passerby.adapt.learning import Effort, Learner, Progress
        from passerby.adapt.page import describe, summary, write_page
        from passerby.training.heads import use_threads
    except ModuleNotFoundError as error:
        raise PasserbyError(f"adapting needs {error.name}; install passerby with its `train` extra") from None
    if threads:
        use_threads(threads)
    if video.footage.fps_assumed:
        log.warning("%s states no frame rate, so %g fps was assumed; give fps", title, video.footage.fps)

    with TemporaryDirectory(prefix="passerby-") as folder:
        scratch, progress, stopped = Path(folder), Progress(start), None
        looking = Clock(0.3 * clock.left)
        site = visit(
            title,
            video,
            truth,
            camera,
            model=start,
            threads=threads,
            scratch=scratch,
            clock=looking,
            show=show,
        )
        tell(describe(site))
        try:
            with clock.share(1):
                Learner(
                    site,
                    progress,
                    effort or Effort(),
                    assets=Path(assets) if assets else None,
                    threads=threads,
                    scratch=scratch,
                    show=show,
                    tell=tell,
                ).run(clock)
        except stopping.Stopped as error:
            if progress.model == start:
                raise
            progress.ending, stopped = "it was stopped", error
        with whole_file(output) as file:
            shutil.copyfile(progress.model, file)
    write_page(page, site, progress, output)
    if stopped:
        tell(f"{summary(progress)} Wrote {output} and {page}")
        raise stopped
    before, after = (marks.figures for marks in progress.marks) if progress.marks else ({}, {})
    return Adaptation(output, page, progress.model != start, before, after, summary(progress))


def _check_output(path: Path, inputs: list[Path], overwrite: bool) -> None:
    refuse_to_overwrite(path, inputs)
    if path.exists() and not path.is_file():
        raise PasserbyError(f"{path} is not a file; name the model, such as camera.onnx")
    if path.exists() and not overwrite:
        raise PasserbyError(f"{path} exists; choose another name, or give --overwrite")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    try:
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise PasserbyError(f"{path} cannot be written: {error.strerror}") from None
