"""Wavefront .obj meshes."""

import numpy as np

from passerby.arrays import Floats, Ints


def parse_obj(text: str) -> tuple[int, Ints, Floats]:
    """The vertex count, (F, 3) triangles and their (F, 3, 2) texture coordinates, with v from the top.

    Positions are skipped: a MakeHuman wearable takes its own from the body.
    """
    count, uvs, corners = 0, [(0.0, 0.0)], []
    for line in text.splitlines():
        kind, *fields = line.split() or [""]
        if kind == "v":
            count += 1
        elif kind == "vt":
            uvs.append((float(fields[0]), 1 - float(fields[1])))
        elif kind == "f":
            polygon = [[int(index or 0) for index in f"{field}/".split("/")[:2]] for field in fields]
            corners += [(polygon[0], polygon[n], polygon[n + 1]) for n in range(1, len(polygon) - 1)]
    table = np.array(corners, dtype=np.int32).reshape(-1, 3, 2)
    if not len(table) or table[..., 0].min() < 1 or table[..., 0].max() > count:
        raise ValueError("its faces are missing or use vertices that it lacks")
    return count, table[..., 0] - 1, np.array(uvs, dtype=np.float32)[table[..., 1]]
