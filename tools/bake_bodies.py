"""Bake the virtual world's bodies from `anny` into src/passerby/world/bodies.npz.

    pip install anny && python tools/bake_bodies.py

Bodies are drawn from anny's distribution of ages and builds, scaled to one height and packed as principal
components. Only MakeHuman's own topology (CC0) is used. Axes: x forward, y left, z up, in metres.
"""

from pathlib import Path

import anny
import numpy as np
import torch
from anny.paths import get_anny_root_dir
from anny.shape_distribution import SimpleShapeDistribution

from passerby.world.bodies import BODIES_FILE, STANDARD_HEIGHT
from passerby.world.rig import BONES
from passerby.world.wavefront import parse_obj

COUNT = 600
COMPONENTS = 24
STEP = 2e-5  # metres per stored unit of a component
GROUPS = {"skin": (0, 13380), "eyes": (14598, 14742), "tights": (15328, 18002), "skirt": (18002, 18722)}


def draw_phenotypes(model: anny.Anny, rng: np.random.Generator) -> tuple[dict, np.ndarray, np.ndarray]:
    """anny's parameters, ages in years and sexes for a street crowd, which is mostly adults."""
    years = np.where(rng.random(COUNT) < 0.09, rng.uniform(5, 17, COUNT), 17 + 68 * rng.beta(1.3, 2.2, COUNT))
    female = rng.random(COUNT) < 0.5
    gender = np.abs(female - rng.uniform(0, 0.15, COUNT))

    class Given:
        def __init__(self, values: np.ndarray) -> None:
            self.sample = lambda _: torch.as_tensor(values, dtype=model.dtype)

    _, phenotypes = SimpleShapeDistribution(model, Given(years), Given(gender)).sample(COUNT)
    origins = rng.dirichlet([0.4, 0.4, 0.4], COUNT)
    chosen = dict(zip(("african", "asian", "caucasian"), origins.T, strict=True))
    chosen |= {"cupsize": rng.beta(5, 6, COUNT), "firmness": rng.beta(6, 3, COUNT)}
    return phenotypes | {k: torch.as_tensor(v, dtype=model.dtype) for k, v in chosen.items()}, years, female


def curl_fingers(model: anny.Anny, points: np.ndarray) -> None:
    """Relax the flat hands in place. `points` holds the vertices, then the heads of the bones."""
    heads = points[-model.bone_count :]
    bones, weights = model.vertex_bone_indices.numpy(), model.vertex_bone_weights.numpy()
    for side, sign in (("Left", 1), ("Right", -1)):
        finger, wrist, thumb = (
            model.bone_labels.index(name) for name in (f"{side}HandFinger1", f"{side}Hand", f"{side[0]}Thumb")
        )
        along = heads[finger] - heads[wrist]
        along /= np.linalg.norm(along)
        palm = sign * np.cross(heads[thumb] - heads[wrist], along)
        palm *= -np.sign(palm[2]) / np.linalg.norm(palm)
        moved = np.flatnonzero((weights * (bones == finger)).sum(axis=1) > 0.3)
        reach = np.maximum((points[moved] - heads[finger]) @ along, 0)[:, None]
        radius = 0.55 * reach.max()
        depth = ((points[moved] - heads[finger]) @ palm)[:, None]
        arm, angle = radius - depth, reach / radius
        points[moved] += (arm * np.sin(angle) - reach) * along + arm * (1 - np.cos(angle)) * palm


def skin_weights(model: anny.Anny) -> np.ndarray:
    """(V, len(BONES)): each of anny's bones hands its weights to the nearest ancestor that we keep."""
    owner = []
    for bone in range(model.bone_count):
        while model.bone_labels[bone] not in BONES:
            bone = model.bone_parents[bone]
        owner.append(BONES.index(model.bone_labels[bone]))
    bones = np.array(owner)[model.vertex_bone_indices.numpy()]
    weights = np.zeros((len(bones), len(BONES)))
    np.add.at(weights, (np.arange(len(bones))[:, None], bones), model.vertex_bone_weights.numpy())
    return weights


def main() -> None:
    torch.manual_seed(0)
    model = anny.Anny(rig="cmu_mb", topology="anny-quads-full", phenotypes="all")
    phenotypes, years, female = draw_phenotypes(model, np.random.default_rng(0))
    kept = [model.bone_labels.index(name) for name in (*BONES, "LeftHand", "RightHand")]
    vertex_count = len(model.template_vertices)
    rows = [*range(vertex_count), *(vertex_count + bone for bone in kept)]
    shapes, heights = [], []
    for n in range(COUNT):
        with torch.no_grad():
            rest = model(phenotype_kwargs={k: v[n : n + 1] for k, v in phenotypes.items()})
        points = torch.cat([rest["rest_vertices"][0], rest["rest_bone_heads"][0]]).numpy()
        points = points[:, [1, 0, 2]] * (-1, 1, 1)
        curl_fingers(model, points)
        skin = points[slice(*GROUPS["skin"])]
        heights.append(np.ptp(skin[:, 2]))
        points -= (points[vertex_count, 0], 0, skin[:, 2].min())
        shapes.append((points[rows] * STANDARD_HEIGHT / heights[-1]).astype(np.float32).ravel())

    mean = np.mean(shapes, axis=0)
    centred = np.array(shapes) - mean
    codes = np.linalg.eigh((centred @ centred.T).astype(float))[1][:, ::-1][:, :COMPONENTS] * COUNT**0.5
    components = np.round(codes.T @ centred / COUNT / STEP)
    errors = np.abs(codes @ components * STEP - centred) * 1000
    print(f"error in mm: mean {errors.mean():.2f}, 99.9th percentile {np.percentile(errors, 99.9):.1f}")

    _, faces, uvs = parse_obj((Path(get_anny_root_dir()) / "data/mpfb2/3dobjs/base.obj").read_text())
    groups: dict = {}
    for name, (first, last) in GROUPS.items():
        inside = ((faces >= first) & (faces < last)).all(axis=1)
        groups[name] = faces[inside].astype(np.int16)
        if name == "skin":
            groups["skin_uvs"] = uvs[inside].astype(np.float16)
    np.savez_compressed(
        BODIES_FILE,
        mean=mean.reshape(-1, 3),
        components=components.astype(np.int16),
        codes=(codes * STEP).astype(np.float32),
        heights=np.array(heights, dtype=np.float32),
        years=years.astype(np.float32),
        female=female,
        weights=np.round(skin_weights(model) * 255).astype(np.uint8),
        **groups,
    )
    print(f"{BODIES_FILE}: {BODIES_FILE.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
