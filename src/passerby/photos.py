"""People in photos, written as COCO results."""

import json
from collections.abc import Callable
from pathlib import Path

from passerby.detection.detector import Detector
from passerby.errors import PasserbyError
from passerby.files import refuse_to_overwrite, whole_file
from passerby.formats import coco
from passerby.video.pictures import list_pictures, read_photo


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

    count = 0
    with whole_file(output) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.write("[")
        for done, (photo_id, path) in enumerate(photos, 1):
            image = read_photo(path)
            for result in coco.results(detector(image), photo_id, image.shape[1::-1], names, category):
                file.write(("," if count else "") + "\n" + json.dumps({**result, "file_name": path.name}))
                count += 1
            if progress:
                progress(done, len(photos))
        file.write("\n]\n")
    return len(photos), count
