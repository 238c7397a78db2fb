"""Many recordings at once, each into a folder of its own."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from passerby.addresses import Address
from passerby.errors import PasserbyError
from passerby.executors import core_count, executor, finished, result_of
from passerby.results import folder
from passerby.results.answers import Progress
from passerby.results.run import Run
from passerby.results.tracking import Order, Outcome, track_into
from passerby.stopping import Stopped
from passerby.tracks import Footage

Place = Path | Address
_FILES = (".mp4", ".mov", ".avi", ".mkv")  # URLs that end so are taken to come to an end


def track_each(order: Order, scheduler: str | None, progress: Progress) -> list[tuple[Order, Outcome]]:
    """`order.options.threads` are shared among local workers; on a cluster, each job gets them."""
    if order.options.detections:
        raise PasserbyError("--detections belong to one recording; give one source, or --join")
    Run(title="").asked(
        order.request, Footage().at_rate(order.options.fps)
    )  # a slip is not every source's fault
    places = list({_key(place): place for place in order.sources}.values())
    # A stream never ends, so it needs a worker of its own, and must not wait for one.
    streams = sum(isinstance(place, Address) and not place.name.lower().endswith(_FILES) for place in places)
    cores = order.options.threads or core_count()
    workers = min(max(cores, streams + 1), len(places))
    options = order.options if scheduler else replace(order.options, threads=max(cores // workers, 1))
    with folder.claimed(order.output):
        orders = [
            replace(order, sources=[place], output=order.output / name, options=options)
            for place, name in zip(places, _folders(places, order.output), strict=True)
        ]
        return list(zip(orders, _run(orders, scheduler, workers, progress), strict=True))


def track_remotely(order: Order, scheduler: str) -> Outcome:
    return _run([order], scheduler, 1, lambda *_: None)[0]


def _run(orders: Sequence[Order], scheduler: str | None, workers: int, progress: Progress) -> list[Outcome]:
    jobs: dict[int, Future[Outcome]] = {}
    stop = None
    try:
        with executor(scheduler, workers) as pool:
            for n in sorted(range(len(orders)), key=lambda n: isinstance(orders[n].sources[0], Path)):
                jobs[n] = pool.submit(_work, _for_cluster(orders[n]) if scheduler else orders[n])
            progress("Tracking", 0, len(orders))
            for done, _ in enumerate(finished(jobs.values()), 1):
                progress("Tracking", done, len(orders))
    except Stopped as error:
        stop = error
    return [_outcome(jobs[n], stop) for n in range(len(orders))]


def _work(order: Order) -> Outcome:
    """Errors come back as values, as a cluster would log one with its job's arguments."""
    try:
        return track_into(order)
    except Exception as error:
        return _failure(error)


def _outcome(job: Future[Outcome], stop: Stopped | None) -> Outcome:
    if stop and (not job.done() or job.cancelled() or job.exception()):
        return Outcome("incomplete", stop.exit_code, str(stop))
    try:
        outcome = result_of(job)
    except Exception as error:
        return _failure(error)
    return replace(outcome, code=stop.exit_code) if stop and outcome.code > 128 else outcome


def _failure(error: BaseException) -> Outcome:
    text = str(error) if isinstance(error, PasserbyError | OSError) else f"{type(error).__name__}: {error}"
    return Outcome("failed", 1, " ".join(text.split()))


def _for_cluster(order: Order) -> Order:
    """A worker has another current folder, and runs a job in each of its threads."""
    paths = {name: value.absolute() for name, value in vars(order.options).items() if isinstance(value, Path)}
    return replace(
        order,
        sources=[place.absolute() if isinstance(place, Path) else place for place in order.sources],
        output=order.output.absolute(),
        options=replace(order.options, threads=order.options.threads or 1, **paths),  # type: ignore[arg-type]
    )


def _key(place: Place) -> str:
    return place.identity() if isinstance(place, Address) else str(place.resolve())


def _folders(places: Sequence[Place], output: Path) -> list[str]:
    """A source keeps the folder that it had, whatever else is given this time and in whichever order."""
    owners = {}
    for record in sorted(output.glob(f"*/{folder.RUN_FILE}")):
        with suppress(PasserbyError, OSError, IndexError):
            owners[Run.read(record).sources[0][0]] = record.parent.name
    # The folder of a source that is no longer there is free, since it may be one of these, moved.
    taken = {name.casefold() for path, name in owners.items() if Path(path).exists()}
    shared = Counter(next(_names(place)).casefold() for place in places if _key(place) not in owners)
    taken |= {name for name, times in shared.items() if times > 1}
    names = {}
    for place in sorted(places, key=_key):
        name = owners.get(_key(place)) or next(n for n in _names(place) if n.casefold() not in taken)
        names[_key(place)] = name
        taken.add(name.casefold())
    return [names[_key(place)] for place in places]


def _names(place: Place) -> Iterator[str]:
    """Ever more particular names that any system takes for a folder's."""

    def safe(text: str) -> str:
        return re.sub(r'[<>:"/\\|?*\x00-\x1f]+', "_", text)[-60:].strip(". ") or "source"

    if isinstance(place, Address):
        camera = place.scheme == "camera"
        name = f"camera-{place.name}" if camera else f"{safe(place.name)}-{place.identity()[:6]}"
    else:
        path = place.absolute() if place.stem.strip(".") else place.resolve()
        yield safe(stem := path.name if path.is_dir() else path.stem)
        name = safe(f"{path.parent.name}-{stem}")
    yield name
    yield from (f"{name}-{n}" for n in count(2))
