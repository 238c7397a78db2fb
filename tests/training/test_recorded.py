from itertools import islice

import numpy as np
import pytest

from passerby.errors import PasserbyError
from passerby.synthesis import Clip, write_clips
from passerby.training.crops import Batches
from passerby.training.mixture import mixture


def test_jta_clips_give_the_worlds_joints_and_their_motion(tmp_path):
    clip = Clip(size=(256, 160), seconds=2, fps=7, people=5, heights=(60, 110), movement="fixed")
    write_clips([clip], tmp_path, cores=1)
    (source,) = mixture([tmp_path / "annotations" / "train"], 0, None)
    scene = clip.scene()
    frames = [scene.render(n / 7) for n in range(14)]
    pictures = [p for p in islice(source.pictures(np.random.default_rng(0), 8), 4) if len(p.frames) > 1]
    assert pictures
    for picture in pictures:
        n = np.argmin([np.abs(image.astype(int) - picture.frames[0]).mean() for image, _ in frames])
        for ours, truth in (
            (picture.labels.joints, frames[n][1]),
            (picture.labels.previous, frames[n - 1][1]),
        ):
            errors = np.abs(ours[:, None] - truth.people().joints).max(axis=(2, 3)).min(axis=1)
            assert np.nanmax(errors) < 0.02
    clips, targets, weights = next(iter(Batches([source], 4, seed=[0])))
    assert clips.shape[:2] == (2, 8) and weights[4].sum() > 0 and all(t.isfinite().all() for t in targets)


def test_a_folder_of_something_else_is_refused(tmp_path):
    with pytest.raises(PasserbyError, match="no JTA annotations"):
        mixture([tmp_path], 0, None)
