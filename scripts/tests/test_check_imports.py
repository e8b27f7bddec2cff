import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "check_imports.py"
SOUND = {
    "__init__.py": "from psilab.api.parties import Client",
    "errors.py": "import os.path",
    "api/parties.py": "from psilab import errors",
    "plan/__init__.py": "",
    "plan/case.py": "from psilab.errors import UsageError",
    "run/__init__.py": "",
    "run/measure.py": "from psilab.plan import case\nfrom . import records",
    "run/records.py": "",
}


def check(folder, changes):
    for name, text in (SOUND | changes).items():
        (folder / "psilab" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "psilab" / name).write_text(text)
    words = [sys.executable, SCRIPT, folder / "psilab"]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_imports_of_earlier_layers_pass(tmp_path):
    result = check(tmp_path, {})
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("plan/case.py", "import psilab.run.records", "case.py:1: plan may not import run"),
        ("plan/case.py", "def f():\n from ..run import records", "case.py:2: plan may not import"),
        ("plan/case.py", "from psilab import Client", "plan may not import __init__"),
        ("api/parties.py", "from psilab.plan.case import Case", "api may not import plan"),
        ("run/records.py", "from .measure import Runner", "run/records.py -> run/measure.py"),
        ("run/__init__.py", "from psilab.run import x", "import cycle"),
        ("loose.py", "", "no layer for loose"),
    ],
)
def test_a_breach_is_named(tmp_path, name, text, words):
    result = check(tmp_path, {name: text})
    assert result.returncode == 1
    assert words in result.stderr
