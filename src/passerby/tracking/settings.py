"""The one set of defaults. Times are seconds, lengths are body heights, and gains are log-odds."""

from dataclasses import dataclass

import numpy as np

from passerby.tracking.compiled import Records, fields


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Chosen on tuning data with `benchmarks/tracker.py`, which also turns parts off through them."""

    sway_time: float = 0.25
    weak_blur: float = 5.0
    cover_blur: float = 2.0
    outlier: float = 8.0
    tails: float = 4.0
    slack: float = 1.5
    motion_error: float = 0.25
    match_gain: float = -0.8
    weak_cost: float = 5.5
    weak_return_cost: float = 4.5
    change_cost: float = 2.0
    newcomer_cost: float = 4.0
    exposed_cost: float = 2.0
    appearance: float = 0.8
    appearance_time: float = 1.5
    top_speed: float = 3.0
    least_quality: float = 0.18
    birth_quality: float = 0.3
    even_quality: float = 0.62
    twin_cost: float = 3.0
    proof: float = 0.3
    patience: float = 2.5
    shown_quality: float = 0.2
    shown_sway: float = 0.8
    jolt: float = 8.0
    unrest: float = 2.0
    pan_time: float = 0.1
    pan_spread: float = 0.7
    link_quality: float = 0.4
    cut_confidence: float = 0.8
    cut_gap: float = 0.2
    longest_gap: float = 8.0
    link_gain: float = -3.0
    link_agility: float = 1.0
    link_slack: float = 1.2
    link_tails: float = 5.0
    link_exposed_cost: float = 1.0
    link_gap_cost: float = 0.2
    link_weak_cost: float = 3.0
    link_appearance: float = 1.2
    reach: float = 11.0
    stiffness: float = 1.5
    size_stiffness: float = 0.3
    existence: float = 0.47
    absence: float = 0.08
    shelter: float = 0.6
    exclusion: float = 0.2
    persistence: float = 0.03
    track_cost: float = 0.04
    brevity: float = 0.1
    loyalty: float = 0.08
    claim: float = 1.0
    size_tails: float = 3.0
    jump_gain: float = 10.0
    jump_slope: float = 13.0
    jump_fade: float = 3.0
    shown_odds: float = -0.1
    detail: float = 0.7
    detail_time: float = 0.05
    detail_prior: float = 0.25
    unproven: float = 0.15
    unproven_scale: float = 0.03
    link_log_gap: float = 0.3
    leniency: float = 0.0
    link_doubt: float = 0.05

    def records(self) -> Records:
        """The form that compiled code takes."""
        return np.array([tuple(vars(self).values())], fields(" ".join(vars(self))))
