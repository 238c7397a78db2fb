"""Motion capture in BVH files with the joint names of the CMU database, turned into `Motion`s."""

from __future__ import annotations

import re

import numpy as np

from passerby.arrays import Floats
from passerby.world import rig
from passerby.world.motion import LEAN, Motion, arms_from_joints, roll
from passerby.world.posing import leg_length
from passerby.world.rotations import Y, Z, about, apply, inverse, mended

_JOINTS = (*rig.BONES, "LeftHand", "RightHand", "LeftToeBase", "RightToeBase")
_TOES = [20, 21]
_AXES = {"Z": 0, "X": 1, "Y": 2}  # BVH has y up and z forward
_FASTEST_STILL = 0.3  # leg lengths a second


def parse_bvh(text: str) -> tuple[Floats, Floats, float]:
    """The (T, 22, 3) places and (T, 22, 3, 3) turns of the joints that we use, and the seconds per frame."""
    head, _, motion = text.partition("MOTION")
    header = re.match(r"\s*Frames:\s*(\d+)\s*Frame Time:\s*(\S+)", motion)
    if not header:
        raise ValueError("it is cut short, or no BVH file: MOTION, Frames and Frame Time are missing")
    frames, step = header.groups()
    values = np.array(motion[header.end() :].split(), dtype=float)
    if not int(frames) or len(values) % int(frames):
        raise ValueError(f"its numbers do not make the {frames} frames that it announces")
    values = values.reshape(int(frames), -1)
    if not np.isfinite(values).all() or not 0 < float(step) < 1 or len(values) < 2:
        raise ValueError("it needs two frames or more, finite numbers and a frame time in seconds")
    channels = iter(values.T)
    joints: dict[str, tuple[Floats, Floats]] = {}
    stack = [(np.zeros((len(values), 3)), np.tile(np.eye(3), (len(values), 1, 1)))]
    words, name = iter(head.split()), ""
    for word in words:
        if word in ("ROOT", "JOINT", "End"):
            name = next(words)
        elif word == "OFFSET":
            offset = np.roll([float(next(words)) for _ in range(3)], 1)
            place, turn = stack[-1]
            stack.append((place + turn @ offset, turn))
        elif word == "CHANNELS":
            place, turn = stack[-1]
            for channel in [next(words) for _ in range(int(next(words)))]:
                if channel.endswith("rotation"):
                    turn = turn @ about(_AXES[channel[0]], np.radians(next(channels)))
                else:  # only the root's position counts; other joints keep their offsets
                    place[:, _AXES[channel[0]]] += next(channels) * (len(stack) == 2)
            joints[name] = stack[-1] = place, turn
        elif word == "}":
            stack.pop()
    if next(channels, None) is not None:
        raise ValueError("its frames have more numbers than its joints have channels")
    if missing := [name for name in _JOINTS if name not in joints]:
        raise ValueError(f"it has no joint {missing[0]}; joints need the names of the CMU database")
    places, turns = (np.stack(column, axis=1) for column in zip(*map(joints.get, _JOINTS), strict=True))
    return places, turns, float(step)


def captured_motion(text: str) -> Motion:
    """One loop of a straight walk or run, or the whole of a motion on the spot, played there and back."""
    places, turns, step = parse_bvh(text)
    places /= leg_length(places[0])
    travel = places[-1, rig.PELVIS] - places[0, rig.PELVIS]
    moving = np.hypot(*travel[:2]) > _FASTEST_STILL * step * len(places)
    ahead = travel if moving else turns[:, rig.PELVIS, :, 0].mean(axis=0)
    back = about(Z, -np.arctan2(ahead[1], ahead[0]))
    places, trunk = apply(back, places), back @ turns[:, : rig.TRUNK]
    arms = arms_from_joints(places, trunk[:, rig.CHEST])
    if moving:
        return _gait(places, trunk, arms, step)
    sway = (places[:, rig.PELVIS] - places[:, rig.PELVIS].mean(axis=0)).clip(-0.07, 0.07) * (1, 1, 0)
    there_and_back = np.r_[: len(places), len(places) - 2 : 0 : -1]
    upper = np.concatenate([trunk, arms], axis=1)
    return Motion(upper[there_and_back], sway[there_and_back], step * len(there_and_back))


def _best_loop(places: Floats, step: float) -> slice:
    """The two steps after which the pose repeats best, with both ends included."""
    poses = (places - places[:, :1]).reshape(len(places), -1)
    loops = []
    for length in range(round(0.55 / step), min(round(1.6 / step), len(poses) - 1) + 1):
        errors = np.linalg.norm(poses[length:] - poses[:-length], axis=1)
        loops.append((errors.min() * length**0.5, int(errors.argmin()), length))
    if not loops:
        raise ValueError("it is shorter than two steps")
    _, start, length = min(loops)
    return slice(start, start + length + 1)


def _closed(table: Floats) -> Floats:
    """Without its last row, and with the jump from there to the first spread over the loop."""
    ramp = np.linspace(0, 1, len(table)).reshape(-1, *[1] * (table.ndim - 1))
    return (table - ramp * (table[-1] - table[0]))[:-1]


def _gait(places: Floats, trunk: Floats, arms: Floats, step: float) -> Motion:
    loop = _best_loop(places, step)
    places, trunk, arms = places[loop], mended(_closed(trunk[loop])), mended(_closed(arms[loop]))
    count, pelvis = len(trunk), places[:, rig.PELVIS]
    stride = pelvis[-1, 0] - pelvis[0, 0]
    if stride < 0.3:
        raise ValueError("it travels, but not as a straight walk or run")
    # Captured spines rest at angles that differ from subject to subject, so only their swing is kept.
    trunk = trunk @ inverse(mended(trunk.mean(axis=0)))
    trunk = about(Y, 0.03 * (stride / (count * step)) ** 1.2 * LEAN) @ trunk

    ankles, toes = places[:, rig.FEET], places[:, _TOES] - places[:, rig.FEET]
    pitch = np.arctan2(-toes[..., 2], toes[..., 0])
    slowest = np.argsort(np.abs(np.diff(ankles[..., 0], axis=0)), axis=0)[: max(count // 6, 1)]
    pitch -= np.take_along_axis(pitch, slowest, axis=0).mean(axis=0)
    soles = ankles - roll(pitch)
    advance = np.diff(soles[..., 0], axis=0)
    advance[advance < 0.4 * stride / count] = 0  # planted
    progress = (np.cumsum(advance, axis=0) - advance) / advance.sum(axis=0)
    lead = progress - np.arange(count)[:, None] / count
    lead += (soles[:-1, :, 0] - pelvis[:-1, None, 0]).mean(axis=0) / stride - lead.mean(axis=0)
    planted = (advance == 0) | (np.roll(advance, 1, axis=0) == 0)
    height = _closed(soles[..., 2])
    ground = (height * planted).sum(axis=0) / planted.sum(axis=0).clip(1)
    lift = np.where(planted, 0, np.maximum(height - ground, 0.01))

    sway = _closed(pelvis)
    hips = _closed(places[:, rig.THIGHS, 2].mean(axis=1)) - ground.mean() - 1
    sway = np.c_[sway[:, :2] - sway[:, :2].mean(axis=0), hips - min(hips.max() + 0.005, 0) / 2]
    feet = np.stack([lead, lift, _closed(pitch)], axis=-1)
    return Motion(np.concatenate([trunk, arms], axis=1), sway, count * step, stride, feet)
