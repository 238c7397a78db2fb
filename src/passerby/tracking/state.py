"""What the online tracker remembers from frame to frame."""

import numpy as np

from passerby.tracking.compiled import fields

TRACK = fields(
    " ".join(
        [
            "size",  # the box's longer side
            "score quality",  # of the last detection, and lately
            "proof",  # summed evidence that this is a person
            "watched",  # seconds in which it was detected
            "missed",  # seconds since its last detection
            "exposed",  # how many of those it spent where it should have been seen
            "cover",  # the share behind others, while it is not detected
            "looked",  # weight of the views in its remembered appearance
            "ground_x ground_y",  # of the last detection
        ]
    ),
    # A serial of 0 is a free slot; an id of 0 is not yet believed; the row is of the last frame's input.
    "serial id row",
)

SCENE = np.dtype(
    [
        ("offset", "f8", 2),  # how far the camera's motion has moved the picture
        ("pan", "f8", 2),  # and how fast it is moving it, in pixels a second
        ("unrest", "f8"),  # recent evidence that the camera moves
        ("extent", "f8", 4),  # the picture, or else the box around all detections so far
        ("moving", "i8"),
        ("serials", "i8"),
        ("ids", "i8"),
        ("alive", "i8"),
        ("frames", "i8"),
    ]
)
