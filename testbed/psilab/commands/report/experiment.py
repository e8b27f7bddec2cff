"""The report of an experiment."""

from collections.abc import Sequence

from psilab.report.document import Report
from psilab.report.results.case_tables import (
    overall_table,
    phase_table,
    resource_table,
    setup_table,
)
from psilab.report.results.cases import collect_results
from psilab.report.results.condition_tables import device_table, link_table
from psilab.report.results.problems import collect_problems, dates, problem_table, tally
from psilab.report.results.runs import Run
from psilab.report.text import counted

from .peers import peer_table
from .plots import plots_of


def experiment_report(runs: Sequence[Run]) -> Report:
    results, problems = collect_results(runs), collect_problems(runs)
    phased = [result for result in results if result.has_phases]
    return Report(
        "; ".join(dict.fromkeys(filter(None, (run.record.experiment for run in runs))))
        or "Results",
        [f"{counted(len(results), 'case')} measured", *tally(runs, problems), *dates(runs)],
        [
            overall_table(results),
            *plots_of(results),
            peer_table(results),
            phase_table(phased),
            setup_table(phased),
            resource_table(results),
            link_table(runs),
            device_table(runs),
            problem_table(problems),
        ],
    )
