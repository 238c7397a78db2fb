"""The light of a scene: sun, cloud, dusk, night or indoors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from passerby.arrays import Floats

HOURS = {"sun": 0.3, "cloud": 0.48, "dusk": 0.12, "night": 0.1}  # with their chances


@dataclass(frozen=True, eq=False)
class Light:
    """Linear RGB; white in full light is about 1."""

    toward: Floats  # unit vector to the sun, or to whatever casts the shadows
    sun: Floats
    sky: Floats
    lamps: Floats  # (L, 6) position, then RGB at one metre
    softness: float  # metres over which a shadow's edge fades
    haze: float = 0.0  # per metre


def choose_light(rng: np.random.Generator, hour: str, lamp_places: Floats) -> Light:
    """For one of `HOURS`, or "indoors". At night, lamps hang over the (L, 2) places."""
    # Ranges of the sun's elevation in degrees, its strength, the sky's, and the softness of shadows.
    low, high = {
        "sun": ((20, 0.7, 0.3, 0.005), (70, 1.3, 0.65, 0.03)),
        "cloud": ((35, 0.1, 0.7, 0.08), (80, 0.45, 1.15, 0.18)),
        "dusk": ((7, 0.2, 0.2, 0.04), (20, 0.9, 0.5, 0.1)),
        "night": ((35, 0.05, 0.05, 0.05), (75, 0.25, 0.16, 0.12)),
        "indoors": ((55, 0.2, 0.55, 0.1), (88, 0.5, 1.0, 0.2)),
    }[hour]
    elevation, sun, sky, softness = rng.uniform(low, high)
    warmth = {"sun": 0.12, "cloud": 0.02, "dusk": 0.35, "night": 0.25, "indoors": 0.0}[hour]
    red = np.array([1.0, 0.0, -1.2])
    balance = np.exp(rng.normal(0.1 if hour == "indoors" else 0, 0.06) * red)
    azimuth, elevation = rng.uniform(0, 2 * np.pi), np.radians(elevation)
    # Lamps that stand close together share the work.
    power = min(2 + 0.8 * np.ptp(lamp_places, axis=0).max(), 14)
    lamps = [
        (*place, rng.uniform(3, 6), *power * rng.uniform(0.3, 1) * np.exp(rng.uniform(-0.1, 0.5) * red))
        for place in (lamp_places if hour == "night" else [])
    ]
    return Light(
        toward=np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]) * np.cos(elevation),
        sun=sun * balance * np.exp(warmth * red),
        sky=sky * balance * np.exp(-0.6 * warmth * red),
        lamps=np.array(lamps).reshape(-1, 6),
        softness=softness,
        haze=rng.uniform(0, 0.003),
    )
