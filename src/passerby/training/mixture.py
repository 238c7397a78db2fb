"""What a run learns from, and in what shares."""

from collections.abc import Sequence
from pathlib import Path

from passerby.detection.detector import Detector
from passerby.errors import PasserbyError
from passerby.formats.sequence import is_sequence
from passerby.training.boxed import Boxed
from passerby.training.photos import Photos
from passerby.training.pictures import Source
from passerby.training.recorded import Recorded
from passerby.training.rendered import Rendered


def mixture(
    sets: Sequence[Path], world: float, assets: Path | None, model: Path | None = None
) -> list[Source]:
    """The sources of a run, in which the virtual world makes the share `world` of all tiles.

    `model`, by default the shipped one, gives joints to video that has only boxes.
    """
    photos = [Photos(path) for path in sets if not path.is_dir()]
    sources: list[Source] = [*photos]
    sequences = []
    for folder in filter(Path.is_dir, sets):
        if inside := [path for path in (folder, *sorted(folder.iterdir())) if is_sequence(path)]:
            sequences += inside
        else:
            sources.append(Recorded(folder))
    if sequences:
        sources.append(Boxed(sequences, Detector(model)))
    if not world:
        if not sources:
            raise PasserbyError("there is nothing to train on; name a data set, or leave out --world 0")
        return sources
    total = sum(source.share for source in sources)
    for source in sources:
        source.share *= (1 - world) / total
    return [*sources, Rendered(world, assets, [path for source in photos for path in source.backdrops()])]
