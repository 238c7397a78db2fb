"""The CVML in which PETS's ground truth comes."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from passerby.formats.outside import gathered, reading
from passerby.formats.sequence import footage_near
from passerby.people import People
from passerby.tracks import Footage, Tracks


def parse_cvml(root: Element, path: Path) -> Tracks:
    with reading(path, "CVML"):
        rows = [
            [int(frame.attrib["number"]), int(person.attrib["id"])]
            + [float(box.attrib[name]) for name in ("xc", "yc", "w", "h")]
            for frame in root.iter("frame")
            for person in frame.iter("object")
            for box in person.findall("box")
        ]
    keys, centre, size = np.hsplit(np.reshape(rows, (-1, 6)), 3)
    # MOTChallenge's copy of these boxes has the same numbers, and counts its pixels from 1.
    boxes = np.hstack([centre - size / 2, centre + size / 2]) - 1
    people = People(boxes=boxes, scores=np.ones(len(rows)), ids=keys[:, 1])
    footage = footage_near(path) or Footage(frames=len(root.findall("frame")), fps_assumed=True)
    return gathered(path, keys[:, 0].astype(np.int64), people, footage)
