"""The one way that a report reaches the disk."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from psilab.errors import PsilabError
from psilab.report.document import Report
from psilab.report.plots.canvas import PLOT_FORMATS, Plot
from psilab.report.table import Table
from psilab.report.writers.csv import to_csv
from psilab.report.writers.html import to_html
from psilab.report.writers.latex import to_latex
from psilab.report.writers.markdown import to_markdown

PAGE = "report.html"
TABLE_FORMATS = {"md": to_markdown, "csv": to_csv, "tex": to_latex}


def write_report(
    folder: Path, report: Report, other_files: Mapping[str, bytes] | None = None
) -> Path:
    """Writes every table and plot, and the page, which it returns."""
    files: dict[str, bytes | None] = {}
    svgs = {}
    for section in report.sections:
        if isinstance(section, Table):
            table = replace(section, notes=[*section.notes, *filter(None, [report.provenance])])
            for suffix, write in TABLE_FORMATS.items():
                files[f"tables/{table.name}.{suffix}"] = write(table).encode() if table else None
        elif isinstance(section, Plot):
            drawn = section.render(report.provenance) if section else {}
            files |= {f"plots/{section.name}.{end}": drawn.get(end) for end in PLOT_FORMATS}
            svgs[section.name] = drawn.get("svg", b"")
    files[PAGE] = to_html(report, svgs).encode()
    publish(folder, {**files, **(other_files or {})})
    return folder / PAGE


def publish(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Removes the files given as None. Nothing is replaced until all is on the disk."""
    drafts: dict[Path, Path] = {}
    try:
        for name, content in files.items():
            if content is not None:
                path = folder / name
                path.parent.mkdir(exist_ok=True)
                drafts[path] = path.with_name(f".{path.name}.{os.getpid()}.part")
                with drafts[path].open("wb") as draft:
                    draft.write(content)
                    draft.flush()
                    os.fsync(draft.fileno())
        for path in map(folder.joinpath, files):
            if path in drafts:
                drafts[path].replace(path)
            else:
                path.unlink(missing_ok=True)
    except OSError as error:
        raise PsilabError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for leftover in drafts.values():
            with suppress(OSError):
                leftover.unlink()
