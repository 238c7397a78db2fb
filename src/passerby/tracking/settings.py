"""The one set of defaults. Times are seconds, lengths are body heights, gains and costs are log-odds.

Quality is a score on the scale of `scores.py`: 0 for rubbish, 1 for a typical good detection.
"""

from dataclasses import dataclass

import numpy as np

from passerby.tracking.records import Records, fields


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Chosen together, on the tuning data that docs/tracking.md names."""

    # Detections
    weak_blur: float = 13.0  # extra variance of a box of no quality, as a multiple of the sway's
    cover_blur: float = 1.7  # and of one that is wholly covered
    twin_cost: float = 3.0  # worth lost for overlapping a better box
    least_quality: float = 0.2  # to continue a track
    birth_quality: float = 0.27  # to begin one
    even_quality: float = 0.57  # that speaks neither for nor against a person

    # Motion
    sway_time: float = 0.25
    outlier: float = 11.0  # squared surprise past which a detection counts for less
    motion_error: float = 0.4  # of a speed from the temporal affinity fields
    motion_repeats: float = 16.0  # later speeds that count as one, since they share their error
    top_speed: float = 4.0  # metres a second

    # The camera's motion, from boxes
    jolt: float = 8.0  # evidence in one frame that it has moved
    unrest: float = 2.0  # or on average, lately
    herding: float = 0.2  # evidence, for each person, that a crowd on the move gives by itself
    pan_spread: float = 1.0  # how far it usually strays from its pan in a second
    pan_time: float = 0.1  # for the pan to follow

    # Matching
    match_gain: float = -0.3
    slack: float = 1.6  # on the filter's variances
    tails: float = 5.0  # Student's degrees of freedom for position
    size_tails: float = 3.0
    jump_gain: float = 10.0  # the least that a box which overlaps fully gains, however surprising
    jump_slope: float = 13.0  # lost as the overlap falls to nothing
    jump_fade: float = 3.0  # lost with the log of the time unseen
    weak_cost: float = 5.8  # for a detection of no quality
    weak_return_cost: float = 3.6  # more, for a track that has been unseen
    change_cost: float = 1.6  # for a quality unlike the track's
    newcomer_cost: float = 4.8  # for a track without an id
    exposed_cost: float = 2.7  # with the log of the time unseen in plain view
    appearance: float = 2.0  # the weight of its evidence
    appearance_time: float = 1.5  # of clear views, for which it is remembered

    # A track's life online
    proof: float = 0.32  # summed quality above even that earns an id
    patience: float = 3.0  # unseen, before it ends
    shown_quality: float = 0.17
    shown_odds: float = -0.15  # that an unseen person's box is right, to be shown
    shown_sway: float = 0.65  # the share of it in a shown box

    # Linking; the names that recur mean what they do in matching
    link_quality: float = 0.4  # weaker detections are left for the energy to take up
    cut_confidence: float = 0.85  # online matches that are less sure are undone
    cut_gap: float = 0.2  # and so are those across longer gaps
    longest_gap: float = 8.0
    link_gain: float = -3.0
    link_agreed_gain: float = 1.0  # if the online tracker made the same link
    link_jump_cost: float = 1.5  # for going by overlap alone
    link_slack: float = 1.4
    link_tails: float = 5.0
    link_gap_cost: float = 0.2  # for each second
    link_log_gap_cost: float = 0.3
    link_exposed_cost: float = 1.0
    link_weak_cost: float = 3.0  # for each end that was never clearly seen
    link_appearance: float = 1.4

    # The energy, in which a second of perfect detections is worth 1
    reach: float = 11.0  # s of E_det, in standard deviations of the sway
    existence: float = 0.49  # lambda, while detected
    shelter: float = 0.6  # the share of it that full cover waives
    absence: float = 0.06  # lambda, while not detected
    stiffness: float = 1.5  # of E_dyn, against the learned motion model's
    size_stiffness: float = 0.3
    exclusion: float = 0.2  # the weight of E_exc
    persistence: float = 0.06  # of E_per
    track_cost: float = 0.05  # of E_reg
    brevity: float = 0.1  # mu
    loyalty: float = 0.1  # what a unit of a link's log-odds counts for
    kept_sway: float = 0.65  # the share of it that is put back on the smooth path

    def records(self) -> Records:
        """The form that compiled code takes."""
        return np.array([tuple(vars(self).values())], fields(" ".join(vars(self))))
