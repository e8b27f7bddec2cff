"""Tables, plots and a page, from the records alone. docs/reports.md describes them."""

from psilab.report.folder import write_report
from psilab.report.terminal import print_summary

__all__ = ["print_summary", "write_report"]
