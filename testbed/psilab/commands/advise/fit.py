"""A cost as a function of the two sizes."""

import itertools
import math
from collections.abc import Mapping

import numpy as np

Sizes = tuple[int, int]
"""The server's and the client's."""


def _terms(sizes: Sizes) -> tuple[float, ...]:
    server, client = sizes
    return 1, server, client, math.sqrt(server * client)


class Fit:
    """A sum of the terms, with no negative weight and the least squares of relative error.

    Four terms have few enough subsets to try each.
    """

    def __init__(self, costs: Mapping[Sizes, float]) -> None:
        floor = max(costs.values()) * 1e-6 or 1
        scale = np.array([max(cost, floor) for cost in costs.values()])
        terms = np.array(list(map(_terms, costs))) / scale[:, None]
        wanted = np.array(list(costs.values())) / scale
        fits = (
            np.linalg.lstsq(terms * used, wanted)[0] * used
            for used in itertools.product((0, 1), repeat=terms.shape[1])
        )
        self._weights = min(
            (weights for weights in fits if weights.min() >= 0),
            key=lambda weights: float(np.linalg.norm(terms @ weights - wanted)),
        )

    def __call__(self, sizes: Sizes) -> float:
        return float(self._weights @ _terms(sizes))
