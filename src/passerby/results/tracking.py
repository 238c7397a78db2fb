"""Running one recording into a folder: anew, on from where it stopped, or not at all if it is finished."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from passerby.addresses import Address
from passerby.analysis.tables import HEADERS
from passerby.errors import PasserbyError
from passerby.files import refuse_to_overwrite
from passerby.formats.files import MOT_FILE, PARQUET_FILE
from passerby.formats.journal import JOURNAL_FILE, Journal
from passerby.pipeline import Job, Options
from passerby.results import folder
from passerby.results.answers import Progress
from passerby.results.drawing import LiveOverlay, draw_saved
from passerby.results.footage import whereabouts
from passerby.results.identity import VERSION, identity
from passerby.results.publishing import Refresher, publish, rescue
from passerby.results.recorder import Recorder
from passerby.results.run import Request, Run
from passerby.sources import clock_of
from passerby.stopping import Interrupted
from passerby.timeline import unread
from passerby.video.pieces import list_pieces

FRAMES_LOST = 3  # the exit code when the run has ended, but some frames could not be read
_ALWAYS = (
    PARQUET_FILE,
    MOT_FILE,
    JOURNAL_FILE,
    folder.PAGE_FILE,
    folder.RUN_FILE,
    folder.DETECTIONS_FILE,
    folder.SCENE_FILE,
    *HEADERS,
)


@dataclass(frozen=True)
class Order:
    """What to track, how, and where to. Several sources are one recording's files."""

    sources: Sequence[Path | Address]
    output: Path
    options: Options
    request: Request
    video: bool
    overwrite: bool


@dataclass(frozen=True)
class Outcome:
    """What became of an order.

    Attributes:
        status: done, skipped, incomplete or failed.
        code: the exit code.
        fault: one line on what went wrong, if anything did.
        run, text: the folder's record and a summary, if its files are up to date.
    """

    status: str
    code: int = 0
    fault: str = ""
    run: Run | None = None
    text: str = ""

    @staticmethod
    def of(status: str, run: Run, text: str) -> "Outcome":
        fault = unread(run.frames, run.lost, run.damaged)
        return Outcome(status, FRAMES_LOST if fault else 0, fault and f"{run.title}: {fault}", run, text)


def track_into(order: Order, progress: Progress = lambda *_: None) -> Outcome:
    """Bad input raises an error. Once something has been saved, a fault gives an incomplete outcome."""
    try:
        with closing(Job(order.sources, order.options)) as job:
            run = _new_run(job, order)
            with folder.claimed(order.output):
                run = replace(run, identity=identity(job, order.request, video=order.video))
                return _track(job, order, run, progress)
    except Interrupted as error:
        return Outcome("incomplete", error.exit_code, str(error))


def _new_run(job: Job, order: Order) -> Run:
    run = Run(
        title=job.title,
        complete=False,
        sources=[whereabouts(path) for path in job.paths] if job.pictures else [],
        fps=job.options.fps,
        points=job.points.tolist(),
        video=order.video and job.pictures is not None,
    )
    return run.at(clock_of(job.pictures)).asked(order.request, job.footage)


def _track(job: Job, order: Order, run: Run, progress: Progress) -> Outcome:
    output, journal = order.output, Journal(order.output / JOURNAL_FILE)
    earlier = None
    with suppress(PasserbyError, FileNotFoundError):
        earlier = Run.read(output / folder.RUN_FILE)
    same = earlier if earlier and earlier.identity == run.identity and not order.overwrite else None
    saved = journal.read() if same else None
    if same and saved:
        run = replace(same, title=run.title, sources=run.sources)  # the footage may have moved
    elif same and same.complete and (output / PARQUET_FILE).exists():
        return Outcome.of("skipped", same, f"{output} has these results already; --overwrite redoes them.")
    # A run that left no state starts again, unless it has results of a stream, which cannot be redone.
    elif not same or same.complete or (job.live and same.files):
        _check_free(job, order, run, earlier)

    def prepare() -> None:
        """Earlier results go only now that there are others."""
        if not saved:
            journal.remove()
            stale = [PARQUET_FILE, *(earlier.files if earlier else [])]
            if run.video or (earlier and earlier.video):
                stale += [name for _, name in list_pieces(output)]
            folder.remove(output, stale, job.inputs)
        run.write(output / folder.RUN_FILE)

    recorder = Recorder(job, journal, saved, prepare)
    resumed = f"Went on from frame {recorder.state.frames:,}.\n" if saved else ""
    try:
        with Refresher(journal, job.inputs, lambda: recorder.prepared):
            _record(job, recorder, journal, run, progress)
        summary = publish(journal, job.inputs, progress, complete=True)
    except (Interrupted, OSError) as error:
        return _salvage(job, recorder, journal, error, progress)
    journal.remove()
    return Outcome.of("done", summary.run, f"{resumed}{summary}")


def _check_free(job: Job, order: Order, run: Run, earlier: Run | None) -> None:
    names = [*_ALWAYS, *(name for _, name in list_pieces(order.output) if run.video)]
    for path in (order.output / name for name in names):
        refuse_to_overwrite(path, job.inputs)
        if not path.exists() or order.overwrite:
            continue
        before = earlier.identity if earlier and earlier.identity else run.identity
        changed = [name for name, value in run.identity.items() if before.get(name) != value]
        if changed == [VERSION] and (order.output / JOURNAL_FILE).exists():
            raise PasserbyError(
                f"{order.output} has an unfinished run that only its own {VERSION} can go on with; "
                "`passerby report` writes what it saved, and --overwrite tracks again"
            )
        holds = f"{order.output} has results with another {', '.join(changed)}"
        raise PasserbyError(
            f"{holds if changed else f'{path} already exists'}; choose another folder, or give --overwrite"
        )


def _record(job: Job, recorder: Recorder, journal: Journal, run: Run, progress: Progress) -> None:
    threads = job.options.threads or 0
    with ExitStack() as stack:
        overlay = None
        if job.pictures and job.live and run.video:
            overlay = LiveOverlay(journal.path.parent, job.pictures, run, threads)
            stack.callback(overlay.close)
        for step in recorder.steps():
            if overlay and step.frame and step.found is not None:
                overlay.add(step.frame, recorder.state.follower.shown, step.found)
            progress("Tracking", recorder.state.frames, 0 if job.live else job.footage.frames)
    recorder.save()
    if job.pictures and run.video and (saved := journal.read()):
        draw_saved(recorder, saved, job.pictures, run, progress, threads)


def _salvage(job: Job, recorder: Recorder, journal: Journal, error: Exception, progress: Progress) -> Outcome:
    """Save and publish as much as the disk takes."""
    kept = journal.read() if recorder.has_saved else None
    run, text = None, ""
    with suppress(OSError):
        try:
            if recorder.state.frames:
                recorder.save()
        except OSError:
            if unsaved := recorder.unsaved():
                rescue(unsaved)
                kept = unsaved
            raise
        if recorder.has_saved:
            kept = journal.read()
            summary = publish(journal, job.inputs, progress)
            run, text = summary.run, str(summary)
    if not kept:
        raise error
    fault = f"{error}. {journal.path.parent} has {kept.tail.footage.frames:,} frames, marked incomplete"
    code = error.exit_code if isinstance(error, Interrupted) else 1
    return Outcome("incomplete", code, f"{fault}; run the same command to go on", run, text)
