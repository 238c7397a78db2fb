"""From paths on the ground and looping motions to the place of every bone, for a whole crowd at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from passerby.arrays import Floats
from passerby.world import rig
from passerby.world.motion import REST_ARMS, Motion, roll, sample
from passerby.world.rotations import X, Y, Z, about, apply, inverse, mended, unit

SEAT_HEIGHT = 0.45  # metres
_LONGEST = 0.997  # of a straight leg: a locked knee would snap

# (N, K) times, one row per person, to (N, K, 3) x, y and heading.
Paths = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Manner:
    """How one person moves."""

    gait: Motion
    idle: Motion
    period: float  # seconds for two steps
    phase: float
    posture: Floats  # (10, 3, 3) turns added to `Motion.turns`: a stoop, a bowed head, room for a thick coat
    holds: Floats  # (4, 3, 3) arms that replace the motion's
    held: Floats  # (2, 4) how far they do so, standing and walking
    stance: Floats  # (2, 3) each foot's x, y in leg lengths and its yaw, when standing
    seated: bool = False


def leg_length(pivots: Floats) -> Floats:
    """Hip to ankle along the bones, for (..., 20, 3) pivots."""
    return _bone_lengths(pivots)[..., 0, :].sum(axis=-1)


def _bone_lengths(pivots: Floats) -> Floats:
    legs = pivots[..., np.transpose([rig.THIGHS, rig.SHINS, rig.FEET]), :]
    return np.linalg.norm(np.diff(legs, axis=-2), axis=-1)


def _place(paths: Paths, times: Floats, period: Floats, stride: Floats) -> tuple[Floats, Floats]:
    """Where people are at (N, K) times, and how much of a full stride they are taking around then."""
    half = period[:, None] / 2
    before, now, after = np.split(paths(np.hstack([times - half, times, times + half])), 3, axis=1)
    way = np.linalg.norm((after - before) * (1, 1, 0.2), axis=-1)
    return now, np.minimum(way / stride[:, None], 1.15)


def _on_ground(places: Floats, offsets: Floats) -> Floats:
    return places * (1, 1, 0) + apply(about(Z, places[..., 2]), offsets)


def pose(manners: Sequence[Manner], pivots: Floats, paths: Paths, time: float) -> Floats:
    """(N, bones, 3, 4) transforms from each resting body, whose (N, 20, 3) pivots are given, to the world."""
    period = np.array([m.period for m in manners])
    seated = np.array([m.seated for m in manners])
    legs = leg_length(pivots)
    stride = legs * [m.gait.stride for m in manners]
    phases = [(m, time / m.period + m.phase, time / m.idle.seconds + m.phase) for m in manners]
    lead, lift, pitch = np.array([sample(m.gait.feet, at) for m, at, _ in phases]).transpose(2, 0, 1)
    # A planted foot's lead shrinks just as time grows, so it keeps asking the path about one moment.
    places, effort = _place(paths, time + np.c_[0 * period, lead] * period[:, None], period, stride)

    walking = np.minimum(effort[:, 0], 1)
    turns = _blend(
        np.array([sample(m.idle.turns, at) for m, _, at in phases]),
        np.array([sample(m.gait.turns, at) for m, at, _ in phases]),
        np.minimum(1.25 * walking, 1),
    )
    held = np.array([m.held for m in manners])
    held = _blend(held[:, 0], held[:, 1], walking)[..., None, None]
    turns[:, rig.TRUNK :] += held * (np.array([m.holds for m in manners]) - turns[:, rig.TRUNK :])
    turns = np.array([m.posture for m in manners]) @ mended(turns)

    world = np.empty((len(manners), len(rig.BONES), 3, 3))
    world[:, : rig.TRUNK] = about(Z, places[:, :1, 2]) @ turns[:, : rig.TRUNK]
    chest = world[:, rig.CHEST, None]
    world[:, rig.COLLARS] = chest @ about(X, -0.06 * rig.SIDES)
    world[:, rig.ARMS + rig.FOREARMS] = chest @ turns[:, rig.TRUNK :] @ inverse(REST_ARMS)

    stance = np.array([m.stance for m in manners])
    striding = np.minimum(2 * effort[:, 1:], 1)
    footing = stance + striding[..., None] * (np.outer(rig.SIDES, (0, 0.085, 0.1)) - stance)
    yaw, pitch = about(Z, footing[..., 2]), pitch * effort[:, 1:]
    footing[..., 2] = lift * striding
    offsets = (footing + apply(yaw, roll(pitch))) * legs[:, None, None]
    ankles = _on_ground(places[:, 1:], offsets + pivots[:, rig.FEET] * (0, 0, 1))
    flat = about(Z, places[:, 1:, 2]) @ yaw
    world[:, rig.FEET] = flat @ about(Y, pitch)

    sway = _blend(
        np.array([sample(m.idle.sway, at) for m, _, at in phases]),
        np.array([sample(m.gait.sway, at) for m, at, _ in phases]),
        walking,
    )
    pelvis = _on_ground(places[:, 0], sway * legs[:, None])
    hips = apply(world[:, rig.PELVIS, None], pivots[:, rig.THIGHS] - pivots[:, rig.PELVIS, None])
    pelvis[:, 2] += legs + pivots[:, rig.FEET[0], 2] - hips[..., 2].mean(axis=1)
    pelvis[seated, 2] = SEAT_HEIGHT + 0.12 * legs[seated]
    # The pelvis comes down until both feet can be reached; a seated child's feet dangle instead.
    apart = ((pelvis[:, None] + hips - ankles)[..., :2] ** 2).sum(axis=-1)
    highest = ankles[..., 2] - hips[..., 2] + np.sqrt(np.maximum((_LONGEST * legs[:, None]) ** 2 - apart, 0))
    highest += 2.5 * footing[..., 2] * legs[:, None]  # a foot in the air may fall short
    pelvis[~seated, 2] = np.minimum(pelvis[:, 2], highest.min(axis=1))[~seated]
    world[:, rig.THIGHS], world[:, rig.SHINS] = _reach(pivots, pelvis[:, None] + hips, ankles, flat[..., Y])
    return _chain(world, pivots, pelvis)


def _blend(a: Floats, b: Floats, share: Floats) -> Floats:
    return a + share.reshape(-1, *[1] * (a.ndim - 1)) * (b - a)


def _reach(pivots: Floats, hips: Floats, ankles: Floats, left: Floats) -> tuple[Floats, Floats]:
    """Turns of the thighs and shins that bring the ankles there, with the knees hinged about `left`."""
    thigh, shin = np.split(_bone_lengths(pivots), 2, axis=-1)
    span = np.linalg.norm(ankles - hips, axis=-1, keepdims=True)
    down = (ankles - hips) / span
    along = np.minimum((thigh**2 - shin**2 + span**2) / (2 * span), thigh)
    knees = hips + along * down + np.sqrt(thigh**2 - along**2) * unit(np.cross(down, left))
    rest = rig.limb_frames(pivots[:, rig.THIGHS], pivots[:, rig.SHINS], pivots[:, rig.FEET], np.eye(3)[Y])
    posed = rig.limb_frames(hips, knees, ankles, left)
    return posed[0] @ inverse(rest[0]), posed[1] @ inverse(rest[1])


def _chain(turns: Floats, pivots: Floats, pelvis: Floats) -> Floats:
    """Whole transforms, by hanging each turned bone on its parent."""
    parents, starts = list(rig.PARENTS[1:]), pivots[:, : len(rig.BONES)]
    places = np.concatenate(
        [pelvis[:, None], apply(turns[:, parents], starts[:, 1:] - starts[:, parents])], 1
    )
    for bone, parent in enumerate(parents, start=1):
        places[:, bone] += places[:, parent]
    return np.concatenate([turns, (places - apply(turns, starts))[..., None]], axis=-1)
