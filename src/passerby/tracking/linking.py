"""Cutting the online tracks wherever they are in doubt, and joining the pieces with hindsight.

A link's gain is the log-odds that one person, leaving as the first piece ends, arrives as the second
begins. Sure and short links are made first; the longer pieces that result have better speeds and
appearances with which to settle the rest.
"""

import math
from typing import NamedTuple

import numpy as np

from passerby.arrays import Bools, Floats, Ints
from passerby.compiled import inner, kernel
from passerby.tracking import kalman, likeness
from passerby.tracking.assignment import CANDIDATES, assign, offer
from passerby.tracking.kalman import FILTER, PACE, WIDTH, X, Y
from passerby.tracking.matching import jump_gain, too_far
from passerby.tracking.records import Record, Records
from passerby.tracking.sightings import box_of, corners, exposure, overlap
from passerby.tracking.window import Window, cover_at, runs

# Each round's longest gap in seconds, and the least confidence that it accepts.
_ROUNDS = ((0.25, 0.99), (0.5, 0.95), (1.0, 0.9), (2.0, 0.8), (4.0, 0.7), (np.inf, 0.6), (np.inf, 0.0))
_HISTORY = 4.0  # seconds of a piece that tell of its end
_PROOF = 0.05  # worth above even, times seconds, by which an end has been clearly seen
_MOST_RIVALS = 1500  # heads that a tail is compared with, the soonest first; this keeps the work linear
_PROBES = 6  # frames of a gap in which cover is looked for


class Looks(NamedTuple):
    """The (N, D) appearance of each sighting, and what the online tracker learned about comparing them."""

    values: Floats
    wobble: Floats
    contrast: Record


class Ends(NamedTuple):
    """One end of each of K pieces, as seen from inside the piece."""

    sightings: Ints  # (K,)
    filters: Records  # (K, 4)
    looks: Floats  # (K, D)
    weights: Floats  # (K, 2) the summed worth of the sightings near the end, and of their appearances


def link(window: Window, looks: Looks, settings: Record) -> tuple[list[Ints], Floats]:
    """Chains of sightings, and (N,) the confidence of the link that leads to a sighting, NaN for no link."""
    after, before = _pieces(window, settings)
    confidence = np.full(len(after), np.nan)
    used = _usable(window, settings)
    for gap, least in _ROUNDS:
        tails = _ends(window, looks, np.flatnonzero(used & (after < 0)), before, after, settings)
        heads = _ends(window, looks, np.flatnonzero(used & (before < 0)), after, before, settings)
        gains = np.zeros((len(tails.sightings), CANDIDATES))
        columns = np.zeros_like(gains, np.int64)
        # Rivals from somewhat farther off take part, so that a short link does not win for want of any.
        reach = min(2 * gap, settings["longest_gap"])
        begun, ended = (window.times[window.frames[ends.sightings]] for ends in (heads, tails))
        first, last = np.searchsorted(begun, ended, "right"), np.searchsorted(begun, ended + reach, "right")
        last = np.minimum(last, first + _MOST_RIVALS)
        _propose(window, tails, heads, first, last, looks.wobble, looks.contrast, settings, columns, gains)
        owners, odds = assign(columns, gains, len(begun))
        made = np.flatnonzero((owners >= 0) & (odds >= least))
        made = made[begun[made] - ended[owners[made]] <= gap]
        tail, head = tails.sightings[owners[made]], heads.sightings[made]
        after[tail], before[head], confidence[head] = head, tail, odds[made]
    return _chains(np.flatnonzero(used), before), confidence


def _usable(window: Window, settings: Record) -> Bools:
    return (window.sightings["serial"] > 0) & (window.sightings["quality"] >= settings["link_quality"])


def _pieces(window: Window, settings: Record) -> tuple[Ints, Ints]:
    """Each sighting's successor and predecessor, or -1, where the online match leaves no doubt."""
    sightings = window.sightings
    order = np.argsort(sightings["serial"], kind="stable")
    doubts = np.cumsum(sightings["confidence"][order] < settings["cut_confidence"])
    usable = _usable(window, settings)[order]
    order, doubts = order[usable], doubts[usable]
    frames = window.frames[order]
    close = (np.diff(frames) == 1) | (np.diff(window.times[frames]) <= settings["cut_gap"])
    sure = close & (np.diff(sightings["serial"][order]) == 0) & (np.diff(doubts) == 0)
    after, before = np.full((2, len(sightings)), -1)
    after[order[:-1][sure]], before[order[1:][sure]] = order[1:][sure], order[:-1][sure]
    return after, before


def _chains(members: Ints, before: Ints) -> list[Ints]:
    head = np.where(before < 0, np.arange(len(before)), before)
    while (head != (farther := head[head])).any():
        head = farther
    members = members[np.argsort(head[members], kind="stable")]
    return runs(members, np.diff(head[members]) != 0)


def _ends(
    window: Window, looks: Looks, sightings: Ints, inward: Ints, outward: Ints, settings: Record
) -> Ends:
    count = len(sightings)
    remembered = np.full((count, looks.values.shape[1]), np.nan, np.float32)
    ends = Ends(sightings, np.zeros((count, 4), FILTER), remembered, np.zeros((count, 2)))
    _run_filters(window, looks.values, inward, outward, settings, ends)
    return ends


@kernel
def _run_filters(
    window: Window, looks: Floats, inward: Ints, outward: Ints, settings: Record, ends: Ends
) -> None:
    """Filter each piece towards its end. Towards a beginning, time runs backwards."""
    times, frames, noise = window.times, window.frames, window.noise
    for k in range(len(ends.sightings)):
        j = ends.sightings[k]
        end = times[frames[j]]
        while inward[j] >= 0 and abs(times[frames[j]] - end) < _HISTORY:
            j = inward[j]
        then = np.nan
        while j >= 0:
            s, now = window.sightings[j], times[frames[j]]
            for axis in range(4):
                f = ends.filters[k, axis]
                if math.isnan(then):
                    kalman.start(f, s.place[axis], noise[axis], s.blur)
                else:
                    kalman.predict(f, kalman.transition(noise[axis], abs(now - then), settings.sway_time))
                    variance = kalman.spread(f, noise[axis], s.blur)
                    kalman.observe(
                        f, s.place[axis], s.size if axis < WIDTH else 1.0, variance, settings.outlier
                    )
            span = window.spans[frames[j]]
            weight = likeness.clarity(s) * span
            ends.weights[k, 0] += max(s.worth - settings.even_quality, 0.0) * span
            ends.weights[k, 1] += weight
            likeness.blend(ends.looks[k], looks[j], weight / ends.weights[k, 1])
            j, then = outward[j], now


@kernel
def _propose(
    window: Window,
    tails: Ends,
    heads: Ends,
    first: Ints,
    last: Ints,
    wobble: Floats,
    contrast: Record,
    settings: Record,
    columns: Ints,
    gains: Floats,
) -> None:
    """Offer each piece's tail the heads from `first` to `last`."""
    noise = window.noise
    fastest = 5 * math.sqrt(max(noise[X, PACE], noise[Y, PACE]))
    for a in range(len(first)):
        i = tails.sightings[a]
        for b in range(first[a], last[a]):
            j = heads.sightings[b]
            leaving, arriving = window.sightings[i], window.sightings[j]
            gap = window.times[window.frames[j]] - window.times[window.frames[i]]
            size = math.sqrt(leaving.size * arriving.size)
            apart = max(abs(leaving.place[X] - arriving.place[X]), abs(leaving.place[Y] - arriving.place[Y]))
            if apart > size * (1 + fastest * gap):
                continue
            gain = _fit(tails.filters[a], heads.filters[b], size, gap, noise, settings)
            shared = overlap(box_of(window.boxes, i), box_of(window.boxes, j))
            jump = jump_gain(shared, gap - window.spans[window.frames[i]], settings)
            gain = settings.link_gain + max(gain, jump - settings.link_jump_cost)
            gain += settings.link_agreed_gain * (leaving.serial == arriving.serial)
            if gain < -settings.link_appearance * likeness.CAP:
                continue
            gain -= too_far(leaving, arriving, gap, settings)
            gain -= settings.link_gap_cost * gap + settings.link_log_gap_cost * math.log(1 + gap / 0.2)
            doubt = math.exp(-tails.weights[a, 0] / _PROOF) + math.exp(-heads.weights[b, 0] / _PROOF)
            gain -= settings.link_weak_cost * min(gap / 0.3, 1.0) * doubt
            clear = min(tails.weights[a, 1], heads.weights[b, 1])
            odds = likeness.evidence(tails.looks[a], heads.looks[b], wobble, contrast)
            gain += settings.link_appearance * clear / (clear + 0.1) * odds
            if gain > 0:
                gain -= settings.link_exposed_cost * math.log(1 + _exposed(window, i, j) * gap / 0.2)
                offer(columns, gains, a, b, gain)


@inner
def _fit(tail: Records, head: Records, size: float, gap: float, noise: Floats, settings: Record) -> float:
    """The log density of the head's place and speed, given the tail's, over that of its speed alone."""
    moved, resized, volume, unlinked = 0.0, 0.0, 1.0, 0.0
    for axis in range(4):
        a, b, unit = tail[axis], head[axis], size if axis < WIDTH else 1.0
        travel, keep, _, pp, pv, vv, _ = kalman.transition(noise[axis], gap, settings.sway_time)
        pp += a.pp + travel * (2 * a.pv + travel * a.vv)
        pv += keep * (a.pv + travel * a.vv)
        vv += keep * keep * a.vv
        # Both filters began with the same belief about speed; take it out of one, or it counts twice.
        undo = 1 / (1.05 * noise[axis, PACE] - b.vv)
        place, speed = b.p + b.pv * undo * b.v, -(b.v + b.vv * undo * b.v)
        own = b.vv + b.vv * b.vv * undo
        pp, pv, vv = pp + b.pp + b.pv * b.pv * undo, pv - b.pv - b.pv * b.vv * undo, vv + own
        off, faster = (place - a.p - travel * a.v) / unit, (speed - keep * a.v) / unit
        determinant = pp * vv - pv * pv
        surprise = (off * off * vv - 2 * off * faster * pv + faster * faster * pp) / determinant
        if axis < WIDTH:
            moved += surprise
        else:
            resized += surprise
        volume *= determinant / (own + noise[axis, PACE])
        unlinked += kalman.misfit(
            (speed / unit) ** 2.0 / (own + noise[axis, PACE]) / settings.link_slack, 1.0, settings.link_tails
        )
    cost = kalman.misfit(moved / settings.link_slack, 4.0, settings.link_tails)
    cost += kalman.misfit(resized / settings.link_slack, 4.0, settings.link_tails)
    return unlinked - cost - math.log(volume) / 2


@inner
def _exposed(window: Window, i: int, j: int) -> float:
    """The share of the straight way between two sightings on which a person should have been seen."""
    start, steps = window.frames[i], window.frames[j] - window.frames[i]
    probes, exposed = min(steps - 1, _PROBES), 0.0
    a, b = window.sightings[i].place, window.sightings[j].place
    for probe in range(probes):
        frame = start + (probe + 1) * steps // (probes + 1)
        t = (frame - start) / steps
        box = corners(
            a[0] + t * (b[0] - a[0]),
            a[1] + t * (b[1] - a[1]),
            a[2] + t * (b[2] - a[2]),
            a[3] + t * (b[3] - a[3]),
        )
        exposed += exposure(cover_at(window, frame, box)) / probes
    return exposed * (steps - 1) / steps
