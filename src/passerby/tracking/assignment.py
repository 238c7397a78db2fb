"""The best one-to-one pairing among a few candidates for each row, and how sure each pair is.

Candidates are two (rows, CANDIDATES) arrays, of columns and of gains. A place with no gain is empty.
"""

import math

import numpy as np

from passerby.arrays import Floats, Ints
from passerby.compiled import inner, kernel

CANDIDATES = 6  # kept for each row, which keeps the work linear in a crowd
TOLERANCE = 0.01  # of gain, for each row


@inner
def offer(columns: Ints, gains: Floats, row: int, column: int, gain: float) -> None:
    """Keep a candidate if it is among the row's best."""
    weakest = 0
    for k in range(1, CANDIDATES):
        if gains[row, k] < gains[row, weakest]:
            weakest = k
    if gain > gains[row, weakest]:
        columns[row, weakest], gains[row, weakest] = column, gain


@kernel
def assign(columns: Ints, gains: Floats, count: int) -> tuple[Ints, Floats]:
    """The row of each of `count` columns (-1 for none) that gives the most gain, by Bertsekas's auction.

    With it comes each pair's confidence: its probability against leaving both unpaired, and against
    every exchange with one other row or pair, taking gains as log-odds.
    """
    owners, confidence = np.empty(count, np.int64), np.empty(count)
    prices, won = np.empty(count), np.empty(len(columns))
    for column in range(count):
        owners[column], prices[column] = -1, 0.0
    for first in range(len(columns)):
        row = first
        while row >= 0:
            choice, best, second = -1, 0.0, 0.0
            for k in range(CANDIDATES):
                value = gains[row, k] - prices[columns[row, k]] if gains[row, k] > 0 else 0.0
                if value > best:
                    choice, best, second = k, value, best
                elif value > second:
                    second = value
            if choice < 0:
                won[row] = 0.0
                break
            column = columns[row, choice]
            prices[column] += best - second + TOLERANCE
            won[row] = gains[row, choice]
            row, owners[column] = owners[column], row

    for column in range(count):
        confidence[column] = 1 + math.exp(-won[owners[column]]) if owners[column] >= 0 else np.inf
    for row in range(len(columns)):
        held = -1
        for k in range(CANDIDATES):
            if gains[row, k] > 0 and owners[columns[row, k]] == row:
                held = columns[row, k]
        for k in range(CANDIDATES):
            column = columns[row, k]
            if gains[row, k] <= 0 or column == held:
                continue
            rival, change, in_return = owners[column], gains[row, k] - won[row], 0.0
            if rival >= 0:
                for j in range(CANDIDATES):
                    if columns[rival, j] == held:
                        in_return = max(in_return, gains[rival, j])
                change += in_return - won[rival]
                if in_return == 0:  # a full swap is counted when the rival's turn comes
                    confidence[column] += math.exp(change)
            if held >= 0:
                confidence[held] += math.exp(change)
    for column in range(count):
        confidence[column] = 1 / confidence[column]
    return owners, confidence
