"""Real footage, altered as cameras and recorders alter it."""

from itertools import islice

import cv2
import numpy as np
import pytest
from scripted_people import run

import passerby
from passerby.boxes import iou_matrix
from passerby.formats.mot import read_mot
from passerby.people import People
from passerby.tracks import Footage
from passerby.video.source import Frame

LOWER_LEGS = [9, 10, 12, 13]


@pytest.fixture(scope="module")
def clip(data):
    """(time, picture, true people) for the first four seconds."""
    folder = data / "sequences/TUD-Stadtmitte"
    truth = read_mot(folder / "gt/gt.txt")
    return [(frame.time, frame.image, truth.at(frame.index)) for frame in islice(passerby.read(folder), 100)]


def with_network(pictures):
    detector = passerby.Detector(threads=1)
    frames = [(n, time, detector(Frame.of(image, n, time))) for n, (time, image) in enumerate(pictures)]
    return run(frames, footage=Footage(width=640, height=480))


def test_a_shaking_camera_gives_about_as_many_ids_as_a_still_one(clip):
    def ids(swing):
        tracker, found = passerby.Tracker(), set()
        for n, (time, image, people) in enumerate(clip):
            x = round(40 + swing * np.sin(n / 3))
            shifted = People(boxes=people.boxes - (x, 40, x, 40), scores=people.scores)
            found |= set(tracker.update(shifted, time, image[40:440, x : x + 560]).ids)
            assert tracker.state.scene["offset"][0] == pytest.approx([40 - x, 0], abs=swing / 3)
        return len(found)

    assert ids(swing=30) == pytest.approx(ids(swing=0), abs=1)


def test_people_keep_their_ids_at_five_frames_a_second(clip):
    tracks, pairs = with_network([(time, image) for time, image, _ in clip[::5]]), []
    for index, _, people in tracks.by_frame():
        true = clip[5 * index][2]
        apart = (iou_matrix(true.boxes, true.boxes) > 0).sum(axis=1) == 1
        found, known = np.nonzero((iou_matrix(people.boxes, true.boxes) > 0.5) & apart)
        pairs += zip(people.ids[found], true.ids[known], strict=True)
    assert len(pairs) > 20 and len(set(pairs)) == len({known for _, known in pairs})


def test_legs_behind_a_grey_rectangle_are_placed_and_flagged(clip):
    person, pictures, boxes = 3, [], []
    for time, image, true in clip[:20:4]:
        x1, y1, x2, y2 = box = true.boxes[true.ids == person][0].astype(int)
        pictures.append(
            (
                time,
                cv2.rectangle(
                    image.copy(), (x1 - 10, y1 + (y2 - y1) * 3 // 5), (x2 + 10, y2 + 10), (128,) * 3, -1
                ),
            )
        )
        boxes.append(box)
    people = with_network(pictures).at(2)
    own, (x1, y1, x2, y2) = people[[iou_matrix(people.boxes, boxes[2][None]).argmax()]], boxes[2]
    x, y = own.joints[0, LOWER_LEGS].T
    assert own.hidden[0, LOWER_LEGS].all()
    assert (x > x1 - 10).all() and (x < x2 + 10).all() and (y > (y1 + y2) / 2).all() and (y < y2 + 25).all()


def test_fisheye_footage_is_tracked_to_the_end(clip):
    x, y = np.meshgrid(np.linspace(-1, 1, 640, dtype=np.float32), np.linspace(-1, 1, 480, dtype=np.float32))
    bulge = 1 + 0.5 * (x * x + y * y)
    maps = 320 * (1 + x * bulge), 240 * (1 + y * bulge)
    tracks = with_network(
        [(time, cv2.remap(image, *maps, cv2.INTER_LINEAR)) for time, image, _ in clip[:20:4]]
    )
    assert len(tracks.at(4)) and np.isfinite(tracks.people.joints).all()
