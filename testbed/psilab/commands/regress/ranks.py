"""Wilcoxon's signed-rank test, with the Hodges-Lehmann estimate, and Holm's correction.

numpy and scipy are imported where they are used, as every psilab command loads this module.
"""

import bisect
import math
from collections.abc import Sequence
from functools import cache, partial
from typing import Literal, NamedTuple

ONE_SIDED_LEVEL = 0.05
MOST_FOR_EXACT = 50


class Shift(NamedTuple):
    """Where paired differences are centred."""

    pairs: int
    estimate: float
    low: float
    """Each bound holds with 95% confidence, and is infinite if the pairs are too few."""
    high: float
    p: float
    """Of differences as positive as these, if they are symmetric about zero."""


def shift_of(differences: Sequence[float]) -> Shift:
    """The rank sum is a count of Walsh averages. A tie counts against the increase."""
    import numpy

    n = len(differences)
    means = numpy.sort(numpy.add.outer(differences, differences)[numpy.triu_indices(n)]) / 2
    outside = bisect.bisect_right(range(len(means)), ONE_SIDED_LEVEL, key=partial(_at_most, n))
    low, high = (means[outside - 1], means[-outside]) if outside else (-math.inf, math.inf)
    p = _at_most(n, int(numpy.sum(means <= 0)))
    return Shift(n, float(numpy.median(means)), float(low), float(high), p)


@cache
def _at_most(n: int, rank_sum: int) -> float:
    """The null distribution. scipy offers it only through its test, which drops zeros and is not
    exact with ties, so it is given a sample that has this rank sum and neither of those."""
    from scipy.stats import wilcoxon

    sample = []
    for rank in range(n, 0, -1):
        sample.append(rank if rank <= rank_sum else -rank)
        rank_sum -= max(sample[-1], 0)
    method: Literal["exact", "approx"] = "exact" if n <= MOST_FOR_EXACT else "approx"
    return float(wilcoxon(sample, alternative="less", correction=True, method=method).pvalue)


def holm(ps: Sequence[float], level: float) -> list[bool]:
    """Which to reject, so that the chance of any false rejection is at most `level`."""
    rejected = [False] * len(ps)
    for done, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        if ps[index] > level / (len(ps) - done):
            break
        rejected[index] = True
    return rejected
