"""What ctest shows of a program that skips some or all of its cases."""

import re
import subprocess
from pathlib import Path

TOP = Path(__file__).parents[2]
PROJECT = r"""
cmake_minimum_required(VERSION 3.22)
project(skips NONE)
include(cmake/testing.cmake)
psi_add_test(whole echo "ok      one")
psi_add_test(partly printf "ok      one\nskipped neon: this CPU lacks it\n")
psi_add_test(none echo "skipped gpu: there is none")
psi_add_test(broken sh -c "echo skipped tpu: there is none && false")
"""


def test_skips_show_and_hide_neither_a_pass_nor_a_failure(tmp_path):
    def ctest(*args):
        command = ["ctest", "--test-dir", tree, *args]
        said = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        return dict(re.findall(r"Test +#\d+: (\w+) \.+[ *]+(\w+)", said)), said

    tree = tmp_path / "a tree"
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    for name in ("cmake", "scripts"):
        (tmp_path / name).symlink_to(TOP / name)
    subprocess.run(["cmake", "-G", "Ninja", "-S", tmp_path, "-B", tree], check=True)

    results, said = ctest()
    assert results == {
        "whole": "Passed",
        "partly": "Passed",
        "none": "Skipped",
        "broken": "Failed",
        "skipped_cases": "Skipped",
    }
    assert "neon: this CPU lacks it (partly)" in said
    assert "skipped_cases (Skipped)" in said
    assert ctest("-R", "whole")[0] == {"whole": "Passed", "skipped_cases": "Passed"}
