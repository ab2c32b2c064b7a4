"""Replays a corpus, and sorts what came of it by scorer."""

import contextlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from spamd.config.settings import Settings
from spamd.evaluate.measures import Run
from spamd.evaluate.regimes import Outcome, Regime, SimulatedUser, replay
from spamd.evaluate.sample import Sample
from spamd.evaluate.simulation import Simulation
from spamd.model.scale import to_log_odds
from spamd.service.scan.policy import Policy

FILTER = "filter"  # the verdicts as delivered: the blend, under the rules that stand above it
_MODELS = {"blend": "log_odds", "bayes": "bayes", "logistic": "logistic"}


@dataclass(frozen=True, slots=True)
class Results:
    outcomes: list[Outcome]
    runs: dict[str, Run]  # by scorer
    lessons: dict[str, int]  # in force at the end, by source
    reports: dict[str, int]

    def scores_file(self) -> str:
        """POSITION LABEL VERDICT SCORE, a line for each scored message."""
        return "".join(
            f"{x.position} {x.label} {x.verdict.label} {x.verdict.score!r}\n" for x in self.outcomes
        )


def evaluate(
    corpus: Sequence[Sample],
    regime: Regime,
    settings: Settings,
    progress: Callable[[int], object] = lambda count: None,
) -> Results:
    outcomes = []
    lessons: Counter[str] = Counter()
    with contextlib.closing(Simulation(settings, {sample.label for sample in corpus}, regime.users)) as site:
        reporter = SimulatedUser(site, regime)
        for outcome in replay(corpus, regime, site, reporter):
            outcomes.append(outcome)
            progress(1)
        for (_, source), count in site.store.lessons.in_force().items():
            lessons[str(source)] += count
    return Results(outcomes, _runs(outcomes, site.settings), dict(lessons), reporter.counts)


def _runs(outcomes: list[Outcome], settings: Settings) -> dict[str, Run]:
    weigh = Policy(settings).weigh
    junk = list(settings.junk_labels)
    truth = np.array([x.label for x in outcomes])

    def run(verdicts: list[tuple[str, float]]) -> Run:
        labels = np.array([label for label, _ in verdicts])
        log_odds = np.array([to_log_odds(score) for _, score in verdicts])
        return Run(np.isin(truth, junk), np.isin(labels, junk), log_odds, labels == truth)

    runs = {FILTER: run([(x.verdict.label, x.verdict.score) for x in outcomes])}
    for name, field in _MODELS.items():
        runs[name] = run([weigh(getattr(x.scores, field)) for x in outcomes])
    return runs
