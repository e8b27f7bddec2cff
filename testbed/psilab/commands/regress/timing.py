"""Time and memory, from pairs of runs.

Screening adds pairs wherever the smallest effect is not yet ruled out. It looks again and again, so
it proves nothing, and only names suspects. A regression needs a test on fresh pairs, whose number
is fixed beforehand.
"""

import math
import random
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from psilab.intervals import Summary, summarise
from psilab.report.units import BYTES, SECONDS

from .findings import Finding, Verdict
from .program import SIDES
from .ranks import Shift, holm, shift_of
from .runs import MEMORIES, TIMES
from .suite import Case

WALL = TIMES[0]
SMALLEST_EFFECT = dict.fromkeys(TIMES, 0.05) | dict.fromkeys(MEMORIES, 0.10)
FALSE_ALARM_RATE = 0.01
CONFIRMATIONS = 5
SUSPECT_BELOW = 0.02
MOST_SUSPECT_CASES = 3

# Pairs of one case. Six are the fewest that can make a suspect.
FIRST_PAIRS = 6
MORE_PAIRS = 3
MOST_PAIRS = 200
FRESH_PAIRS = (24, 48)

Measures = Mapping[str, float]
Pair = dict[str, Measures]


class Budget(NamedTuple):
    """Seconds from the start. The first pairs of each case are run whatever they take."""

    for_all: float
    """Until then, even one case's wall time is worth more pairs."""
    for_screening: float
    in_all: float


DEFAULT = Budget(12, 60, 85)
QUICK = Budget(0, 8, 14)


class Question(NamedTuple):
    case: Case | None
    """None stands for all of them together."""
    measure: str

    @property
    def effect(self) -> float:
        return math.log1p(SMALLEST_EFFECT[self.measure])


@dataclass(frozen=True)
class Timed:
    question: Question
    verdict: Verdict
    shift: Shift
    """Of the logarithm of HEAD over BASE."""
    samples: Mapping[str, Sequence[float]]
    """By side; empty for all cases together."""

    @property
    def subject(self) -> str:
        return str(self.question.case or "all cases together")

    @property
    def change(self) -> str:
        return percent(self.shift.estimate)

    @property
    def bounds(self) -> str:
        return f"{percent(self.shift.low)} to {percent(self.shift.high)}"

    def summary(self, side: str) -> Summary | None:
        return summarise(self.samples.get(side, ()))

    @property
    def finding(self) -> Finding:
        unit = SECONDS if self.question.measure in TIMES else BYTES
        sides = filter(None, map(self.summary, SIDES))
        values = " → ".join(map(unit.with_spread, sides))
        measure = f"{self.question.measure} {values}," if values else self.question.measure
        detail = f"whole run, {measure} {self.change} ({self.bounds})"
        return Finding(self.verdict, self.subject, detail, exact=False)


def percent(logarithm: float) -> str:
    return f"{math.expm1(logarithm):+.1%}"


class Timing:
    def __init__(
        self,
        cases: Sequence[Case],
        measure: Callable[[Case, str, str], Measures | None],
        rng: random.Random,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`measure` takes a case, a side and the stage, and gives None if the run failed."""
        self._measure, self._rng, self._clock = measure, rng, clock
        self._began = clock()
        self._pairs: dict[Case, list[Pair]] = {case: [] for case in cases}
        self._shifts: dict[tuple[Question, int], Shift] = {}
        self._confirmed: set[Question] = set()

    def run(self, budget: Budget) -> list[Timed]:
        self._sample(dict.fromkeys(self._pairs, FIRST_PAIRS), "screen", math.inf)
        confirmations = CONFIRMATIONS
        while not self._confirmed and self._elapsed < budget.in_all:
            suspects = [question for question in self._questions if self._is_suspect(question)]
            if suspects and confirmations:
                confirmations -= 1
                self._confirm(suspects, budget.in_all)
            elif wanted := self._wanted(budget):
                self._sample(wanted, "screen", budget.for_screening)
            else:
                break
        return [self._answer(question) for question in self._questions]

    @property
    def _elapsed(self) -> float:
        return self._clock() - self._began

    @property
    def _questions(self) -> list[Question]:
        together = [Question(None, measure) for measure in TIMES] if self._pairs else []
        return together + [Question(case, m) for case in self._pairs for m in SMALLEST_EFFECT]

    def _cases(self, question: Question) -> list[Case]:
        return [case for case in self._pairs if question.case in (None, case)]

    def _sample(self, wanted: Mapping[Case, int], stage: str, deadline: float) -> None:
        """Goes round the cases. A coin decides which side runs first, which the test relies on."""
        for turn in range(max(wanted.values(), default=0)):
            cases = [case for case in self._pairs if wanted.get(case, 0) > turn]
            for case in self._rng.sample(cases, len(cases)):
                if self._elapsed >= deadline:
                    return
                order = self._rng.sample(SIDES, len(SIDES))
                pair = {side: got for side in order if (got := self._measure(case, side, stage))}
                if len(pair) == len(SIDES):
                    self._pairs[case].append(pair)
                else:
                    del self._pairs[case]
                    self._shifts.clear()

    def _differences(self, question: Question, skip: Mapping[Case, int]) -> list[float]:
        """No case gives more than most do, or one suspect would speak for all."""
        lists = [self._pairs[case][skip.get(case, 0) :] for case in self._cases(question)]
        most = statistics.median_low(map(len, lists)) if lists else 0
        return [
            math.log(pair["head"][question.measure] / pair["base"][question.measure])
            for pairs in lists
            for pair in pairs[:most]
        ]

    def _shift(self, question: Question) -> Shift:
        differences = self._differences(question, {})
        key = question, len(differences)
        if key not in self._shifts:
            self._shifts[key] = shift_of(differences)
        return self._shifts[key]

    def _is_suspect(self, question: Question) -> bool:
        shift = self._shift(question)
        return shift.estimate >= question.effect and shift.p < SUSPECT_BELOW

    def _must_be_answered(self, question: Question) -> bool:
        """Other work on the machine can blur one case's wall time beyond any budget."""
        return question.case is None or question.measure != WALL or self._is_suspect(question)

    def _wanted(self, budget: Budget) -> dict[Case, int]:
        """More pairs for each question that is open and still has time."""
        wanted: dict[Case, int] = {}
        for question in self._questions:
            deadline = budget.for_screening if self._must_be_answered(question) else budget.for_all
            if self._elapsed < deadline and self._shift(question).high >= question.effect:
                cases = self._cases(question)
                usual = statistics.median_low(len(self._pairs[case]) for case in cases)
                enough = min(MOST_PAIRS, usual + MORE_PAIRS)
                wanted |= {case: MORE_PAIRS for case in cases if len(self._pairs[case]) < enough}
        return wanted

    def _fresh_pairs(self, question: Question) -> int:
        """For each of its cases: about enough to tell twice the smallest effect from none."""
        shift = self._shift(question)
        # The bounds lie 3.3 standard errors apart, and the test wants about 4.5.
        errors = 3.3 * min(shift.estimate, 2 * question.effect) / (shift.high - shift.low or 1e-9)
        needed = shift.pairs * (4.5 / errors) ** 2
        cases = len(self._cases(question))
        least, most = FRESH_PAIRS
        return max(2, min(most, math.ceil(max(least, needed) / cases)))

    def _confirm(self, suspects: list[Question], deadline: float) -> None:
        """Tests the strongest. One regression settles the outcome, so the rest can wait."""
        suspects = sorted(suspects, key=lambda question: -self._shift(question).low)
        cases = list(dict.fromkeys(q.case for q in suspects if q.case))[:MOST_SUSPECT_CASES]
        suspects = [question for question in suspects if question.case in (None, *cases)]
        wanted: dict[Case, int] = {}
        for question in suspects:
            # The clearest of a case's measures decides how long it is run.
            pairs = min(self._fresh_pairs(q) for q in suspects if q.case == question.case)
            for case in self._cases(question):
                wanted[case] = max(wanted.get(case, 0), pairs)

        seen = {case: len(pairs) for case, pairs in self._pairs.items()}
        self._sample(wanted, "confirm", deadline)
        fresh = {q: shift_of(found) for q in suspects if (found := self._differences(q, seen))}
        rejected = holm([shift.p for shift in fresh.values()], FALSE_ALARM_RATE / CONFIRMATIONS)
        for (question, shift), significant in zip(fresh.items(), rejected, strict=True):
            if significant and shift.estimate >= question.effect:
                self._confirmed.add(question)

    def _verdict(self, question: Question) -> Verdict:
        shift = self._shift(question)
        if question in self._confirmed:
            return Verdict.REGRESSION
        if shift.high < question.effect:
            return Verdict.IMPROVEMENT if shift.high < -question.effect else Verdict.UNCHANGED
        return Verdict.UNDECIDED if self._must_be_answered(question) else Verdict.NOISY

    def _answer(self, question: Question) -> Timed:
        case, measure = question
        samples = (
            {s: [pair[s][measure] for pair in self._pairs[case]] for s in SIDES} if case else {}
        )
        return Timed(question, self._verdict(question), self._shift(question), samples)
