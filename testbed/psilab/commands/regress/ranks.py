"""Wilcoxon's signed-rank test, with the Hodges-Lehmann estimate, and Holm's correction."""

import bisect
import itertools
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

ONE_SIDED_LEVEL = 0.05
MOST_FOR_EXACT = 50


@dataclass(frozen=True)
class Shift:
    """Where paired differences are centred."""

    pairs: int
    estimate: float
    low: float
    """Each bound holds with 95% confidence, and is infinite if the pairs are too few."""
    high: float
    p: float
    """Of differences as positive as these, if they are symmetric about zero."""


def shift_of(differences: Sequence[float]) -> Shift:
    """The rank sum is the number of positive means of two. A tie counts against the increase."""
    n = len(differences)
    means = sorted((a + b) / 2 for a, b in itertools.combinations_with_replacement(differences, 2))
    outside = bisect.bisect_right(range(len(means)), ONE_SIDED_LEVEL, key=lambda k: _at_most(n, k))
    low, high = (means[outside - 1], means[-outside]) if outside else (-math.inf, math.inf)
    p = _at_most(n, bisect.bisect_right(means, 0))
    return Shift(n, statistics.median(means), low, high, p)


def _at_most(n: int, rank_sum: int) -> float:
    """The chance that ranks 1 to n, each taken on the toss of a coin, add up to no more."""
    if n <= MOST_FOR_EXACT:
        return _cumulative(n)[rank_sum]
    mean, variance = n * (n + 1) / 4, n * (n + 1) * (2 * n + 1) / 24
    return math.erfc((mean - rank_sum - 0.5) / math.sqrt(2 * variance)) / 2


@cache
def _cumulative(n: int) -> list[float]:
    ways = [1]
    for rank in range(1, n + 1):
        ways = [a + b for a, b in zip(ways + [0] * rank, [0] * rank + ways, strict=True)]
    return [total / 2**n for total in itertools.accumulate(ways)]


def holm(ps: Sequence[float], level: float) -> list[bool]:
    """Which to reject, so that the chance of any false rejection is at most `level`."""
    rejected = [False] * len(ps)
    for done, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        if ps[index] > level / (len(ps) - done):
            break
        rejected[index] = True
    return rejected
