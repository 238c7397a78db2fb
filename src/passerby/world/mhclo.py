"""MakeHuman's .mhclo files, which tie each vertex of a wearable to three of the body's."""

import numpy as np

from passerby.world.bodies import SKIN_VERTICES, VERTICES, average_body
from passerby.world.wavefront import parse_obj
from passerby.world.wearable import Wearable

_AXES = {"x_scale": 1, "y_scale": 2, "z_scale": 0}  # MakeHuman has y up and z forward


def parse_mhclo(text: str, obj: str) -> Wearable:
    """From the text of a .mhclo file and of the .obj file that has its faces."""
    rows, section = [], ""
    scale, hidden = np.full(3, 0.1), np.zeros(VERTICES, dtype=bool)
    for line in text.splitlines():
        words = line.partition("#")[0].split()
        if not words:
            continue
        if words[0] in _AXES:
            axis, ends = _AXES[words[0]], average_body().points[[int(words[1]), int(words[2])]]
            scale[axis] = np.ptp(ends[:, axis]) / float(words[3])
        elif words[0] in ("verts", "delete_verts"):
            section = words[0]
        elif words[0].isdigit() and section == "verts":
            rows.append(words if len(words) > 1 else [words[0]] * 3 + ["1"] + ["0"] * 5)
        elif words[0].isdigit() and section == "delete_verts":
            for span in " ".join(words).replace(" - ", "-").split():
                first, _, last = span.partition("-")
                hidden[int(first) : int(last or first) + 1] = True
    count, faces, uvs = parse_obj(obj)
    table = np.array(rows, dtype=np.float32)
    if table.shape != (count, 9) or not np.isfinite(table).all() or table[:, :3].max() >= VERTICES:
        raise ValueError(
            f"it must tie each of the {count} vertices of its .obj file to MakeHuman's hm08 mesh"
        )
    offsets = (np.roll(table[:, 6:], 1, axis=1) * scale).astype(np.float32)
    ties, hides = table[:, :3].astype(np.int32), hidden[:SKIN_VERTICES]
    return Wearable(ties, table[:, 3:6], offsets, faces, uvs, np.ones(count), hides)
