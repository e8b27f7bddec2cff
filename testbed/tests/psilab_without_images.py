"""The psilab command, for tests that look at no plot. It lays each one out, but saves empty files,
as matplotlib's writers would take most of a small run's time."""

import sys

from psilab.cli import main
from psilab.report.plots.canvas import Canvas

assert Canvas.save
Canvas.save = lambda *_: b""
sys.exit(main())
