import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "check_layers.py"
TREE = {
    "core/include/psilab.h": "#include <stdint.h>",
    "core/base/bits.h": '#include "psilab.h"',
    "core/net/channel.h": '#include "accel/backend.h"',
    "core/ot/ot.h": '#include "net/channel.h"\n#include "ot.h"',
    "core/tests/check.h": '#include "ot/ot.h"',
    "core/protocol/operation.c": '{"count", .gives = 0},',
    "core/protocols/bark/bark.c": 'const psi_protocol psi_protocol_bark = {.name = "masks"};',
    "core/protocols/bark/tables.h": "",
    "core/session/a.c": "/* It may count the masks, and embark. */",
    "core/cli/files/rows.h": '#include "base/bits.h"',
    "accel/backend.h": '#include "base/bits.h"',
    "accel/aesni/vec.h": "#include <immintrin.h>",
    "accel/tests/test.c": '#include "tests/check.h"\n#include <arm_neon.h>',
}


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    command = [sys.executable, SCRIPT]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_a_layered_tree_passes(tmp_path):
    assert check(tmp_path, TREE).returncode == 0


@pytest.mark.parametrize(
    ("file", "included", "words"),
    [
        ("core/net/a.c", '"ot/ot.h"', "net may not use ot"),
        ("core/net/a.c", '"../ot/ot.h"', "net may not use ot"),
        ("core/base/a.c", '"accel/backend.h"', "base may not use accel"),
        ("accel/a.c", "<net/channel.h>", "accel may not use net"),
        ("core/include/a.h", '"base/bits.h"', "include may not use base"),
        ("core/cli/a.c", '"tests/check.h"', "cli may not use tests"),
        ("core/misc/a.c", "<stdio.h>", "none of the layers"),
        ("core/ot/a.c", "<wmmintrin.h>", "intrinsics"),
        ("core/ot/a.c", "<ippcp.h>", "intrinsics"),
        ("core/ot/a.c", '"accel/aesni/vec.h"', "intrinsics"),
        ("core/tests/a.c", "<arm_neon.h>", "intrinsics"),
        ("core/protocols/he/a.c", '"protocols/bark/tables.h"', "its own family"),
        ("core/session/a.c", '"protocols/bark/tables.h"', "its own family"),
        ("core/cli/commands/a.c", '"base/bits.h"', "may not reach core/base/bits.h"),
        ("core/cli/io/a.c", '"cli/files/rows.h"', "may not reach core/base/bits.h"),
        ("core/cli/files/a.c", '"ot/ot.h"', "may not reach core/ot/ot.h"),
    ],
)
def test_a_breach_is_named(tmp_path, file, included, words):
    run = check(tmp_path, {**TREE, file: f"#include {included}"})
    assert run.returncode == 1
    assert run.stdout.startswith(file)
    assert words in run.stdout


@pytest.mark.parametrize("folder", ["session", "store", "cli/commands", "cli/io", "cli/files"])
@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("psi_bark_memory();", "bark"),
        ('strcmp(op, "count");', "count"),
        ('puts("try --masks plain");', "masks"),
    ],
)
def test_a_name_from_the_tables_is_found(tmp_path, folder, line, name):
    run = check(tmp_path, {**TREE, f"core/{folder}/b.c": line})
    assert run.returncode == 1
    assert run.stdout.startswith(f"core/{folder}/b.c:1: names {name},")
