"""Making people: a dressed figure, with a way of moving that suits it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from passerby.world import luggage, rig
from passerby.world.assets import Assets, Split, load_motion, pick
from passerby.world.figure import Figure
from passerby.world.mesh import Paint
from passerby.world.motion import HOLDS, Motion, arm, generated_gait, generated_idle
from passerby.world.posing import Manner, leg_length
from passerby.world.rotations import X, Y, Z, about
from passerby.world.stock import Stock
from passerby.world.wardrobe import Wardrobe

RUNNING = 2.1  # metres a second

# What the hands do: its weight, the hold of one hand and of the other, and whether that lasts when walking.
_HABITS = (
    (44, None, None, True),
    (6, "call", None, True),
    (6, "text", "text", True),
    (4, "text", None, True),
    (7, "pocket", "pocket", True),
    (6, "jacket", "jacket", True),
    (4, "pocket", None, True),
    (11, "carry", None, True),
    (5, "strap", None, True),
    (5, "fold", "fold", False),
    (2, "behind", "behind", True),
    (2, "hip", "hip", False),
    (1, "point", None, False),
    (1, "wave", None, False),
)
_CHANCES = np.array([habit[0] for habit in _HABITS]) / sum(habit[0] for habit in _HABITS)


@dataclass(frozen=True, eq=False)
class Person:
    figure: Figure
    manner: Manner


class Casting:
    def __init__(self, assets: Assets, stock: Stock, split: Split) -> None:
        self._assets, self._stock = assets, stock
        self._wardrobe = Wardrobe(assets, stock, split)

    def person(self, rng: np.random.Generator, *, speed: float, idle: str, cold: float) -> Person:
        """Someone who walks at that speed, and otherwise does the action `idle`: stand, talk or sit."""
        figure = self._wardrobe.dress(rng, cold)
        seated, running = idle == "sit", speed > RUNNING
        if seated:
            figure.carried.clear()
        _, *hands, lasting = _HABITS[0 if running else rng.choice(len(_HABITS), p=_CHANCES)]
        if seated and hands[0] not in ("call", "text", "fold"):
            hands = ["lap", "lap"]
        holds, held = np.zeros((2, 2, 3, 3)), np.zeros((2, 2, 2))
        for side, hand in zip(rng.permutation(2).tolist(), hands, strict=True):
            if hand is not None:
                holds[:, side] = arm(side, *rng.normal(HOLDS[hand], 3))
                held[..., side] = np.array([[1], [lasting * (0.75 if hand == "carry" else 1)]])
            if hand == "carry":
                figure.carried += self._wardrobe.hand_bag(rng, side)
            elif hand in ("call", "text") and held[0, 0].sum() == 1:
                figure.carried.append((luggage.phone(side), Paint.plain((0.08, 0.08, 0.09), gloss=0.3)))

        gait = self._motion(rng, "run" if running else "walk")
        usual = leg_length(figure.pivots) * gait.stride / gait.seconds
        # People speed up about half by stepping faster and half by stepping further, up to a limit.
        haste = np.clip(speed / usual, 0.5, None) if speed else 1.0
        stance = np.outer(rig.SIDES, (rng.normal(0, 0.06), rng.uniform(0.09, 0.19), rng.uniform(0.05, 0.3)))
        stance[:, 0] += seated * rng.uniform(0.35, 0.7)
        manner = Manner(
            gait=gait,
            idle=self._motion(rng, "phone" if idle == "stand" and rng.random() < 0.05 else idle),
            period=float(gait.seconds / max(haste**0.5, haste / 1.05)),
            phase=rng.random(),
            posture=_posture(rng, figure, reading=hands[0] == "text"),
            holds=holds.reshape(4, 3, 3),
            held=held.reshape(2, 4),
            stance=stance,
            seated=seated,
        )
        return Person(figure, manner)

    def _motion(self, rng: np.random.Generator, action: str) -> Motion:
        moving = action in ("walk", "run")
        if self._assets.clips[action] and rng.random() < 0.6:
            motion = load_motion(pick(rng, pick(rng, self._assets.clips[action])))
            if bool(motion.stride) == moving:
                return motion
        if moving:
            return self._stock.draw(rng, 32, generated_gait, run=action == "run")
        return self._stock.draw(rng, 24, generated_idle, talking=action == "talk")


def _posture(rng: np.random.Generator, figure: Figure, *, reading: bool) -> np.ndarray:
    stoop = rng.normal(0.02, 0.035) + 0.004 * max(figure.body.years - 55, 0)
    nod, look = rng.normal(0.5 if reading else 0.08, 0.1), rng.normal(0, 0.1 if reading else 0.25)
    neck = np.array([0, 0, 0, 0, 0.5, 1])
    trunk = about(Z, look * neck) @ about(Y, stoop * np.array([0, 0.4, 1, 1.6, 1.4, 0.5]) + nod * neck)
    spread = np.tile(rig.SIDES, 2) * (2.5 * figure.bulk + rng.uniform(-0.01, 0.04))
    return np.concatenate([trunk, about(X, spread)])
