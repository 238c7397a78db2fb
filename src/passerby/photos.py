"""People in photos, written as COCO results."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from passerby.detection.detector import Detector
from passerby.errors import PasserbyError
from passerby.files import refuse_to_overwrite, whole_file
from passerby.formats import coco
from passerby.video.pictures import list_pictures, read_photo

_AT_ONCE = 3  # photos: while one is read or decoded, the network has another

Result = TypeVar("Result")


def detect_photos(
    source: Path, output: Path, detector: Detector, progress: Callable[[int, int], None] | None = None
) -> tuple[int, int]:
    """Write the people in a photo, a folder or a COCO file's photos. Returns how many photos and people."""
    names, category = coco.COCO_JOINTS, 1
    if source.is_dir():
        photos = list(enumerate(list_pictures(source), 1))
    elif source.suffix.lower() == ".json":
        labels = coco.read_set(source)
        photos = [(photo.id, photo.path) for photo in labels.photos]
        names, category = labels.joint_names or names, labels.category
    else:
        photos = [(1, source)]
    if not photos:
        raise PasserbyError(f"{source}: there are no photos in it")
    for _, path in photos:
        if not path.is_file():
            raise PasserbyError(f"{path}: no such file")
    refuse_to_overwrite(output, [source, detector.model, *(path for _, path in photos)])

    def results(photo: tuple[int, Path]) -> list[dict[str, Any]]:
        photo_id, path = photo
        image = read_photo(path)
        people = coco.results(detector(image), photo_id, image.shape[1::-1], names, category)
        return [{**person, "file_name": path.name} for person in people]

    count = 0
    with whole_file(output) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write("[")
        for done, people in enumerate(_in_order(results, photos, min(detector.threads, _AT_ONCE)), 1):
            for person in people:
                file.write(("," if count else "") + "\n" + json.dumps(person))
                count += 1
            if progress:
                progress(done, len(photos))
        file.write("\n]\n")
    return len(photos), count


def _in_order(function: Callable[[Any], Result], items: Iterable[Any], threads: int) -> Iterator[Result]:
    """`map` on threads, which work only a little ahead."""
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
