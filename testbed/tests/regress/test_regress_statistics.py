"""The rank test and the sampling, on synthetic samples and a simulated clock."""

import itertools
import math
import random
from collections import Counter

import pytest
from scipy.stats import wilcoxon

from psilab.commands.regress import ranks, timing
from psilab.commands.regress.findings import Status, Verdict, status_of
from psilab.commands.regress.ranks import holm, shift_of
from psilab.commands.regress.suite import Case

CASES = [Case(f"p{number}", "auto", (1, 1)) for number in range(6)]


def test_p_is_the_share_of_sign_patterns_with_as_great_a_rank_sum():
    differences = [0.9, -0.2, 0.5, 0.1, -0.6, 0.35, 0.8, 0.7]
    ranked = sorted(differences, key=abs)
    observed = sum(rank for rank, difference in enumerate(ranked, 1) if difference > 0)
    sums = [sum(taken) for taken in itertools.product(*((0, rank) for rank in range(1, 9)))]
    assert shift_of(differences).p == sum(total >= observed for total in sums) / 256


def test_the_approximation_for_many_pairs_is_near_the_exact_test(monkeypatch):
    differences = [n - 19.7 for n in range(51)]
    approximate = shift_of(differences).p
    monkeypatch.setattr(ranks, "MOST_FOR_EXACT", 51)
    monkeypatch.setattr(ranks, "_at_most", ranks._at_most.__wrapped__)
    assert approximate != shift_of(differences).p == pytest.approx(approximate, rel=0.1)


def test_ties_and_few_pairs_prove_nothing():
    assert shift_of([0] * 30).p == 1
    assert shift_of([1] * 4).high == math.inf


@pytest.mark.parametrize("pairs", [5, 6, 12, 27, 50])
def test_the_exact_test_rejects_all_below_the_lower_bound(pairs):
    rng = random.Random(pairs)
    differences = [rng.random() for _ in range(pairs)]
    below = shift_of(differences).low - 1e-9
    assert (
        0.03
        < wilcoxon([each - below for each in differences], alternative="greater").pvalue
        <= ranks.ONE_SIDED_LEVEL
    )


def test_a_bound_holds_19_times_in_20():
    rng = random.Random(1)
    shifts = [shift_of([rng.gauss(1, 1) for _ in range(12)]) for _ in range(1000)]
    assert 30 <= sum(shift.high < 1 for shift in shifts) <= 65
    assert 30 <= sum(shift.low > 1 for shift in shifts) <= 65


def test_holm_steps_down_and_stops_at_the_first_that_stands():
    assert holm([0.04, 0.012, 0.03, 0.016], 0.05) == [False, True, False, True]


def simulate(seed, slower=(), measures=timing.TIMES, cpu_noise=0.04, wall_noise=0.1, by=1.1):
    """Now and then a run takes half as long again, and the second of a pair is always faster."""
    rng, turns = random.Random(seed), Counter()

    def measure(case, side, stage):
        turns[stage] += 1
        luck = rng.choice([1] * 14 + [1.5]) * (1.03 if turns.total() % 2 else 1)
        values = {name: math.exp(rng.gauss(0, 0.01)) for name in timing.MEMORIES}
        values["CPU time"] = luck * math.exp(rng.gauss(0, cpu_noise))
        values["wall time"] = luck * math.exp(rng.gauss(0, wall_noise))
        slowed = measures if side == "head" and case in slower else ()
        return {name: value * (by if name in slowed else 1) for name, value in values.items()}

    sampler = timing.Timing(CASES, measure, rng, lambda: 0.1 * turns.total())
    answers = sampler.run(timing.DEFAULT)
    return status_of((answer.finding for answer in answers), "all"), answers, turns


def regressed(answers):
    return {answer.question for answer in answers if answer.verdict == Verdict.REGRESSION}


def test_a_program_passes_against_itself():
    statuses = Counter(simulate(seed)[0] for seed in range(20))
    assert statuses[Status.REGRESSED] == 0
    assert statuses[Status.PASSED] >= 19


@pytest.mark.parametrize("slower", [CASES, CASES[:1]], ids=["every case", "one case"])
def test_a_tenth_more_time_is_found_and_confirmed(slower):
    trials = [simulate(seed, slower) for seed in range(10)]
    assert sum(status == Status.REGRESSED for status, _, _ in trials) >= 9
    for _, answers, turns in trials:
        assert {question.case for question in regressed(answers)} <= {None, *slower}
        assert turns["confirm"] or not regressed(answers)


@pytest.mark.parametrize("measure", ["wall time", "client memory"])
def test_one_measure_can_regress_alone(measure):
    _, answers, _ = simulate(0, CASES[:1], [measure], by=1.3)
    assert regressed(answers) == {(CASES[0], measure)}


def test_a_change_below_the_smallest_effect_passes():
    assert simulate(0, CASES, cpu_noise=0.005, wall_noise=0.005, by=1.02)[0] == Status.PASSED


def test_overwhelming_noise_cannot_be_told_from_a_regression():
    status, _, turns = simulate(0, cpu_noise=0.8, wall_noise=0.8)
    assert status == Status.UNDECIDED
    assert 0.1 * turns.total() <= timing.DEFAULT.in_all + 0.2


def test_a_suspect_that_fresh_pairs_do_not_bear_out_is_no_regression():
    turns = Counter()

    def measure(case, side, stage):
        turns[stage] += 1
        unlucky = side == "head" and turns.total() <= 2 * timing.FIRST_PAIRS
        return dict.fromkeys(timing.SMALLEST_EFFECT, 1.5 if unlucky else 1)

    answers = timing.Timing(CASES[:1], measure, random.Random(0), lambda: 0).run(timing.DEFAULT)
    assert turns["confirm"]
    assert {answer.verdict for answer in answers} == {Verdict.UNCHANGED}
