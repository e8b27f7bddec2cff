"""rebuild the tables, plots and report.html from DIR/records.jsonl"""

import argparse
from pathlib import Path

from psilab.commands import backends
from psilab.report import print_summary, write_report
from psilab.report.folder import PAGE
from psilab.report.reproduction import paper_of, write_reproduction
from psilab.run.journal import read_records
from psilab.terminal import say, stdout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def run(folder: Path) -> int:
    if backends.holds_comparison(folder):
        return backends.report(folder)
    records = read_records(folder)
    if paper := paper_of(records):
        write_reproduction(folder, paper, records).print_summary(stdout)
    else:
        write_report(folder)
        print_summary(records, stdout)
    say(stdout, folder / PAGE)
    return 0
