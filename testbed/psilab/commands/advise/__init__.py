"""Which protocol to choose, from measured records. docs/choosing.md has the method."""

from pathlib import Path

RECORDS = Path(__file__).resolve().parent
"""The folder of those that psilab comes with: a run of experiments/advice.toml."""
