"""The motion model: one small Kalman filter, in seconds, for each of a box's four axes.

The axes are the centre's x and y, and the logarithms of width and height. Along each, a detection is

    place + sway + jitter

where the place moves at a speed that wanders (an integrated Ornstein-Uhlenbeck process), the sway is an
offset that lasts about a stride, and the jitter is new in each frame. Sway lets the filter follow a box
closely without spoiling the speed that must carry it across a gap. Means are in pixels; variances are in
body heights, so that they hold at any distance.
"""

import math

import numpy as np

from passerby.arrays import Floats
from passerby.compiled import inner
from passerby.tracking.records import Record, fields

X, Y, WIDTH, HEIGHT = range(4)

# Place p, speed v, sway u, and their covariances.
FILTER = fields("p v u pp pv pu vv vu uu")

# An axis's noise is four variances: of the jitter, the sway, the speed's change in a second, and the speed.
JITTER, SWAY, AGILITY, PACE = range(4)
USUAL_NOISE = np.square(
    [(0.008, 0.02, 0.25, 0.6), (0.008, 0.018, 0.1, 0.25), (0.02, 0.07, 0.05, 0.1), (0.012, 0.03, 0.05, 0.1)]
)

Step = tuple[float, float, float, float, float, float, float]


@inner
def start(f: Record, place: float, noise: Floats, blur: float) -> None:
    """Begin at a first detection. `blur` is its extra variance, as a multiple of the sway's."""
    f.p, f.v, f.u = place, 0.0, 0.0
    f.pp = noise[JITTER] + noise[SWAY] * (1 + blur)
    f.pv, f.pu, f.vv, f.vu, f.uu = 0.0, -noise[SWAY], noise[PACE], 0.0, noise[SWAY]


@inner
def transition(noise: Floats, seconds: float, sway_time: float) -> Step:
    """The exact effect of waiting, so that two short steps equal one long one."""
    pace = noise[PACE]
    memory = 2 * pace / noise[AGILITY]  # how long a speed lasts
    lost = -math.expm1(-seconds / memory)
    fade = math.exp(-seconds / sway_time)
    drift = pace * memory * memory * max(2 * seconds / memory - 2 * lost - lost * lost, 0.0)
    shared = pace * memory * lost * lost
    return (
        memory * lost,
        1 - lost,
        fade,
        drift,
        shared,
        pace * lost * (2 - lost),
        noise[SWAY] * (1 - fade**2.0),
    )


@inner
def predict(f: Record, step: Step) -> None:
    travel, keep, fade, pp, pv, vv, uu = step
    f.p += travel * f.v
    f.v *= keep
    f.u *= fade
    f.pp += travel * (2 * f.pv + travel * f.vv) + pp
    f.pv = keep * (f.pv + travel * f.vv) + pv
    f.pu = fade * (f.pu + travel * f.vu)
    f.vv = keep * keep * f.vv + vv
    f.vu *= keep * fade
    f.uu = fade * fade * f.uu + uu


@inner
def spread(f: Record, noise: Floats, blur: float) -> float:
    """The variance of the next detection."""
    return f.pp + 2 * f.pu + f.uu + noise[JITTER] + noise[SWAY] * blur


@inner
def observe(f: Record, place: float, unit: float, variance: float, outlier: float) -> float:
    """Take in a detection and return its squared surprise. Beyond `outlier`, it counts for less (Huber)."""
    error = place - f.p - f.u
    surprise = (error / unit) ** 2.0 / variance
    if surprise > outlier:
        variance *= math.sqrt(surprise / outlier)
    _condition(f, f.pp + f.pu, f.pv + f.vu, f.pu + f.uu, error, variance)
    return surprise


@inner
def observe_speed(f: Record, speed: float, variance: float) -> None:
    _condition(f, f.pv, f.vv, f.vu, speed - f.v, f.vv + variance)


@inner
def _condition(f: Record, p: float, v: float, u: float, error: float, variance: float) -> None:
    """The Kalman update, given the measurement's covariance with each of the three states."""
    weight = 1 / variance
    f.p += p * weight * error
    f.v += v * weight * error
    f.u += u * weight * error
    f.pp -= p * p * weight
    f.pv -= p * v * weight
    f.pu -= p * u * weight
    f.vv -= v * v * weight
    f.vu -= v * u * weight
    f.uu -= u * u * weight


@inner
def misfit(surprise: float, dimensions: float, tails: float) -> float:
    """Minus the log density of Student's t at a squared distance, from its peak."""
    return (tails + dimensions) / 2 * math.log(1 + surprise / tails)
