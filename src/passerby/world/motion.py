"""Looping motions in a form that fits any body, and the generated ones.

Legs are not stored. A gait says where along the walker's path each foot is, and `posing` bends the legs to
reach there, so a planted foot stays put whatever the speed, the turn or the length of the leg.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from passerby.arrays import Floats
from passerby.world import rig
from passerby.world.bodies import average_body
from passerby.world.rotations import X, Y, Z, about, inverse

# From the ankle, in leg lengths: the points of the sole that a foot rolls on.
HEEL, TOE = np.array([-0.06, 0, -0.096]), np.array([0.215, 0, -0.096])
REST_ARMS = np.concatenate(rig.arm_frames(average_body().pivots))
LEAN = np.array([0.6, 0.8, 1, 1, 0.7, 0.2])  # each trunk bone's share of leaning forward
_PHASES = np.arange(48) / 48


@dataclass(frozen=True, eq=False)
class Motion:
    """Samples at even steps over one loop. Lengths are in leg lengths, hip to ankle.

    Attributes:
        turns: (T, 10, 3, 3) the trunk's six bones relative to the heading; then both upper arms and both
            forearms relative to the chest, as `rig.limb_frames`.
        sway: (T, 3) the pelvis from where it would be on straight legs.
        seconds: the length of the loop.
        stride: the way covered in one loop; 0 for a motion on the spot.
        feet: (T, 2, 3) per foot, how many loops ahead of the pelvis it is, its height, and its pitch.
    """

    turns: Floats
    sway: Floats
    seconds: float
    stride: float = 0.0
    feet: Floats = field(default_factory=lambda: np.zeros((1, 2, 3)))


def sample(table: Floats, phase: float) -> Floats:
    """The row at that share of the loop, interpolated."""
    row, part = divmod(phase * len(table), 1)
    return (1 - part) * table[int(row) % len(table)] + part * table[(int(row) + 1) % len(table)]


def roll(pitch: Floats) -> Floats:
    """(..., 3) how far the ankle moves when a flat foot tips onto its toe (positive) or its heel."""
    pivot = np.where(pitch[..., None] > 0, TOE, HEEL)
    return pivot - (about(Y, pitch) @ pivot[..., None])[..., 0]


def arm(side: int, forward: ArrayLike, outward: ArrayLike, inward: ArrayLike, elbow: ArrayLike) -> Floats:
    """(..., 2, 3, 3) upper arm and forearm, from a hanging arm's swing, spread, twist and bend in degrees."""
    sign = rig.SIDES[side]
    upper = about(Y, -np.radians(forward)) @ about(X, sign * np.radians(outward))
    upper = upper @ about(Z, -sign * np.radians(inward))
    return np.stack(np.broadcast_arrays(upper, upper @ about(Y, -np.radians(elbow))), axis=-3)


# Angles for `arm` that replace a motion's own.
HOLDS = {
    "call": (38, 16, 22, 146),
    "text": (8, 9, 32, 92),
    "pocket": (-17, 17, 42, 48),
    "jacket": (-20, 17, 55, 78),
    "carry": (0, 11, 5, 8),
    "strap": (2, 12, 42, 132),
    "fold": (22, 10, 72, 98),
    "behind": (-28, 14, 105, 48),
    "hip": (-22, 42, 85, 88),
    "lap": (14, 9, 32, 52),
    "point": (75, 25, 10, 20),
    "wave": (40, 60, -35, 100),
}


def _upper_body(yaw: Floats, tilt: Floats, lean: float, arms: list[Floats]) -> Floats:
    """`Motion.turns` from the pelvis's yaw and tilt, which the chest counters, and each side's `arm`."""
    trunk = about(Z, yaw[:, None] * (1, 0.6, 0, -0.7, -0.3, -0.1))
    trunk = trunk @ about(X, tilt[:, None] * (1, 0.3, -0.3, -0.4, -0.2, 0))
    trunk = trunk @ about(Y, lean * LEAN)
    return np.concatenate([trunk, np.stack(arms, axis=2).reshape(-1, 4, 3, 3)], axis=1)


def generated_gait(rng: np.random.Generator, *, run: bool) -> Motion:
    """A walk or a run in a style of its own. The left heel lands as the loop starts."""
    stance = rng.uniform(0.33, 0.38) if run else rng.uniform(0.6, 0.63)
    phase = (_PHASES[:, None] + (0, 0.5)) % 1
    swing = np.clip((phase - stance) / (1 - stance), 0, 1)
    progress = swing + (0.6 if run else 1) * (swing**2 * (3 - 2 * swing) - swing)
    lead = progress - phase + (0.11 if run else 0.225)
    lift = np.sin(np.pi * swing**0.75) ** 2 * (rng.uniform(0.2, 0.3) if run else rng.uniform(0.04, 0.07))
    keys = (0, 0.15 * stance, 0.55 * stance, 0.82 * stance, stance, stance + 0.08, 0.87, 0.96, 1)
    pitch = np.interp(phase, keys, np.radians([-17, 0, 0, 17, 50, 60, 4, -17, -17]))

    wave = 2 * np.pi * _PHASES
    reach, bend = (rng.uniform(25, 38), rng.uniform(75, 100)) if run else rng.uniform((5, 12), (21, 30))
    arms = []
    for side, sign in enumerate(rig.SIDES):
        forward = -sign * np.cos(wave - 0.15) * reach * rng.uniform(0.75, 1.15)
        elbow = bend + forward * (0.3 if run else 0.6)
        arms.append(arm(side, forward - (14 if run else 5), rng.uniform(7, 10), rng.uniform(10, 25), elbow))
    yaw, tilt = -rng.uniform(0.05, 0.11) * np.cos(wave), rng.uniform(0.02, 0.06) * np.sin(wave + 0.6)
    height = -0.04 - 0.035 * np.cos(2 * wave - 2) if run else -0.017 - 0.017 * np.cos(2 * wave - 0.4)
    return Motion(
        turns=_upper_body(yaw, tilt, 0.17 if run else 0.03, arms),
        sway=np.stack([0 * wave, (0.008 if run else 0.022) * np.sin(wave - 0.2), height], axis=1),
        seconds=rng.uniform(0.68, 0.76) if run else rng.uniform(1.02, 1.15),
        stride=rng.uniform(2.4, 2.8) if run else rng.uniform(1.5, 1.7),
        feet=np.stack([lead, lift, pitch], axis=-1),
    )


def generated_idle(rng: np.random.Generator, *, talking: bool) -> Motion:
    """Shifting one's weight and looking about; a talker gestures too."""

    def drift(fastest: int) -> Floats:
        beats = np.arange(1, fastest + 1)
        return np.sin(2 * np.pi * (_PHASES[:, None] * beats + rng.random(fastest))).sum(axis=1) / fastest**0.5

    arms = []
    for side in range(2):
        raised = np.clip(0.5 + 0.6 * drift(4), 0, 1.2) * (talking and rng.random() < 0.75)
        arms.append(arm(side, -4 + 2 * drift(2) + 16 * raised, 8, 18 + 10 * drift(3), 17 + 80 * raised))
    weight = rng.uniform(-0.03, 0.03) + 0.012 * drift(2)
    turns = _upper_body(0.04 * drift(2), 1.6 * weight, 0.0, arms)
    turns[:, rig.HEAD] = about(Z, 0.25 * drift(3)) @ about(Y, 0.07 * drift(4))
    return Motion(turns, np.stack([0.006 * drift(2), weight, 0 * weight - 0.004], axis=1), rng.uniform(7, 12))


def arms_from_joints(pivots: Floats, chest: Floats) -> Floats:
    """(T, 4, 3, 3) the arms of `Motion.turns`, from (T, 20, 3) positions laid out like `Body.pivots`."""
    return inverse(chest)[:, None] @ np.concatenate(rig.arm_frames(pivots, chest[:, None, :, Y]), axis=1)
