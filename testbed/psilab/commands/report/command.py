"""rebuild the tables, plots and report.html from DIR/records.jsonl"""

import argparse
from pathlib import Path

from psilab.commands.backends.report import holds_comparison, report_comparison
from psilab.commands.reproduce.report import paper_of, report_reproduction
from psilab.errors import UsageError
from psilab.report.results.runs import load_runs
from psilab.report.writers.folder import write_report
from psilab.run.journal import FILE_NAME
from psilab.terminal import say, stdout

from .experiment import experiment_report
from .summary import print_summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def run(folder: Path) -> int:
    if holds_comparison(folder):
        report_comparison(folder)
    elif not (runs := load_runs(folder)):
        raise UsageError(f"{folder / FILE_NAME} holds no records")
    elif paper := paper_of(run.record for run in runs):
        report_reproduction(folder, paper, runs)
    else:
        page = write_report(folder, experiment_report(runs))
        print_summary(runs, stdout)
        say(stdout, page)
    return 0
