"""The records in results/, and the pages that show them."""

import re
import subprocess

import pytest
from results import COMMIT, FOLDERS, commits_of, faults
from results_figures import BLOCK, BLOCKS, PAGES, RESULTS, rewritten

from psilab import paths
from psilab.run.journal import FILE_NAME, read_records

RELEASE = "ee3ce4b"
NAMES = sorted(FOLDERS)


def records_of(name):
    folders = [file.parent for file in (RESULTS / name).rglob(FILE_NAME)]
    assert folders, f"results/{name} has no records"
    return [record for folder in folders for record in read_records(folder)]


def git(*words):
    return subprocess.run(["git", *words], cwd=paths.CHECKOUT, capture_output=True, check=False)


def test_the_folders_are_those_that_make_results_measures():
    assert sorted(path.name for path in RESULTS.iterdir()) == NAMES


@pytest.mark.parametrize("name", NAMES)
def test_records_are_clean_and_undisturbed(name):
    assert not {fault for record in records_of(name) for fault in faults(record)}


@pytest.mark.parametrize("name", NAMES)
def test_a_folder_is_of_one_commit_in_this_history(name):
    (commit,) = set().union(*map(commits_of, records_of(name)))
    assert COMMIT.fullmatch(commit)
    if git("merge-base", "--is-ancestor", RELEASE, "HEAD").returncode != 0:
        pytest.skip("this checkout lacks the history")
    assert git("merge-base", "--is-ancestor", commit, "HEAD").returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_figures_are_those_of_the_records(page):
    assert page.read_text() == rewritten(page.read_text()), "run make figures"


def test_every_block_is_shown_once():
    shown = [name for page in PAGES for _, name, _ in BLOCK.findall(page.read_text())]
    assert sorted(shown) == sorted(BLOCKS)


def test_the_plots_that_are_installed_are_those_that_are_shown():
    text = "".join(page.read_text() for page in {*PAGES, *paths.CHECKOUT.glob("docs/*.md")})
    shown = set(re.findall(r"results/([\w-]+)/plots/([\w-]+)\.svg", text))
    assert shown == {(name, plot) for name, folder in FOLDERS.items() for plot in folder.plots}
    assert all((RESULTS / name / f"plots/{plot}.svg").exists() for name, plot in shown)
