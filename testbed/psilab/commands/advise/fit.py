"""A cost as a function of the two sizes."""

import math
from collections.abc import Mapping

Sizes = tuple[int, int]
"""The server's and the client's."""


def _terms(sizes: Sizes) -> tuple[float, ...]:
    server, client = sizes
    return 1, server, client, math.sqrt(server * client)


class Fit:
    """A sum of the terms, with no negative weight and the least squares of relative error."""

    def __init__(self, costs: Mapping[Sizes, float]) -> None:
        from scipy.optimize import nnls  # slow to load, and every command loads this module

        least = max(costs.values()) * 1e-6 or 1
        terms = [[term / max(cost, least) for term in _terms(at)] for at, cost in costs.items()]
        self._weights, _ = nnls(terms, [cost / max(cost, least) for cost in costs.values()])

    def __call__(self, sizes: Sizes) -> float:
        return float(self._weights @ _terms(sizes))
