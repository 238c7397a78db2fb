"""The one set of defaults. Times are seconds, lengths are body heights, and gains are log-odds."""

from dataclasses import dataclass

import numpy as np

from passerby.tracking.compiled import Record, fields


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Chosen on tuning data with `benchmarks/tracker.py`, which also turns parts off through them."""

    sway_time: float = 0.4
    weak_blur: float = 4.0
    cover_blur: float = 1.0
    outlier: float = 6.0
    tails: float = 5.0
    slack: float = 1.5
    motion_error: float = 0.25
    match_gain: float = 0.0
    weak_cost: float = 4.0
    weak_return_cost: float = 3.0
    change_cost: float = 2.0
    newcomer_cost: float = 3.0
    exposed_cost: float = 1.0
    appearance: float = 0.5
    appearance_cap: float = 4.0
    appearance_time: float = 1.5
    size_weight: float = 1.0
    top_speed: float = 3.0
    least_quality: float = 0.1
    birth_quality: float = 0.3
    even_quality: float = 0.6
    twin_cost: float = 1.0
    proof: float = 0.3
    patience: float = 3.0
    shown_quality: float = 0.2
    shown_exposed: float = 0.1
    shown_spread: float = 0.3
    shown_age: float = 0.3
    shown_sway: float = 0.8
    jolt: float = 8.0
    unrest: float = 2.0
    pan_time: float = 0.2
    pan_spread: float = 1.0
    link_quality: float = 0.4
    cut_confidence: float = 0.95
    cut_gap: float = 0.1
    longest_gap: float = 8.0
    link_gain: float = 0.0
    link_agility: float = 1.0
    link_slack: float = 1.5
    link_tails: float = 5.0
    link_exposed_cost: float = 1.0
    link_gap_cost: float = 0.0
    link_weak_cost: float = 2.0
    link_border_cost: float = 1.0
    link_appearance: float = 0.7
    link_size_slack: float = 0.5
    rounds: float = 2
    reach: float = 6.0
    stiffness: float = 0.3
    size_stiffness: float = 0.3
    existence: float = 0.55
    absence: float = 0.15
    shelter: float = 0.5
    exclusion: float = 0.3
    persistence: float = 0.05
    track_cost: float = 0.05
    brevity: float = 0.1
    loyalty: float = 0.2
    claim: float = 1.0

    def record(self) -> Record:
        """The form that compiled code takes."""
        return np.array([tuple(vars(self).values())], fields(" ".join(vars(self))))[0]
