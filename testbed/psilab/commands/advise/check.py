"""Tests the advice on runs that it was not fitted to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from psilab.plan.catalog import Catalog
from psilab.report.results.cases import grouped
from psilab.report.results.runs import Link, Run

from .fit import Sizes
from .model import fit_models, name_of, op_of, rank, secure_results

TOLERANCE = 1.2


class Outcome(NamedTuple):
    op: str
    sizes: Sizes
    link: Link
    chosen: str
    predicted: float
    measured: dict[str, float]
    """The first run's seconds, for each protocol that ran."""

    @property
    def best(self) -> str:
        return min(self.measured, key=self.measured.__getitem__)

    @property
    def ratio(self) -> float | None:
        """None if the first choice did not run."""
        taken = self.measured.get(self.chosen)
        return taken and taken / self.measured[self.best]

    @property
    def passes(self) -> bool:
        return self.ratio is not None and self.ratio <= TOLERANCE


def check(fitted: Sequence[Run], held_out: Sequence[Run], catalog: Catalog) -> Iterator[Outcome]:
    plain = (result for result in secure_results(held_out) if not result.setting.db_benchmark)
    for op, results in grouped(plain, op_of).items():
        models = fit_models(fitted, catalog, op) if op in catalog.ops else []
        cases = grouped(results, lambda result: (result.sizes, result.setting.link))
        for (sizes, link), rivals in sorted(cases.items()) if models else ():
            (model, forecast), *_ = rank(models, sizes, rivals[0].record.link)
            measured = {name_of(rival): rival.total("seconds").median for rival in rivals}
            yield Outcome(op, sizes, link, model.name, forecast.first, measured)
