"""The filter hears what the regime says, when it says so, and nothing else."""

import runpy
from types import SimpleNamespace

import msgspec
import pytest

from spamd.config.settings import Settings
from spamd.evaluate.regimes import Regime, SimulatedUser, replay
from spamd.evaluate.results import evaluate
from spamd.evaluate.simulation import MESSAGES_A_DAY, START, Simulation
from spamd.lesson import DAY, Source
from spamd.store.log.lessons import Selection
from tests.evaluate.corpora import in_memory, mixed
from tests.rigs import letters
from tests.rigs.outside import shared
from tests.rigs.site import NO_HINTS


def replayed(labelled, regime, **settings):
    """The outcomes, and the lessons of a source."""
    site = Simulation(msgspec.convert(settings, Settings))
    outcomes = list(replay(in_memory(labelled), regime, site, SimulatedUser(site, regime)))
    return outcomes, lambda source: site.store.lessons.newest(Selection(source=source))[::-1]


def step_of(lesson):
    return round((lesson.time - START) / DAY * MESSAGES_A_DAY) - 1


def swapped(labelled, positions):
    other = {"ham": "spam", "spam": "ham"}
    return [(other[label] if n in positions else label, raw) for n, (label, raw) in enumerate(labelled)]


def test_immediate_teaches_each_label_only_after_its_message_was_scored():
    outcomes, lessons = replayed(mixed(60), Regime("immediate"))
    others, _ = replayed(swapped(mixed(60), {40}), Regime("immediate"))
    assert [x.label for x in lessons(Source.ADMIN)] == [label for label, _ in mixed(60)]
    assert [x.scores for x in outcomes[:41]] == [x.scores for x in others[:41]]
    assert outcomes[41].scores != others[41].scores


def test_reported_imports_200_of_each_label_and_scores_the_rest():
    outcomes, lessons = replayed(mixed(630), Regime("reported"))
    assert sorted(x.label for x in lessons(Source.IMPORT)) == ["ham"] * 200 + ["spam"] * 200
    assert [x.position for x in outcomes] == [n for n in range(300, 630) if n % 3 or n >= 600]


def test_a_report_comes_a_day_late_and_is_matched_to_the_delivered_message():
    regime = Regime("cold")
    outcomes, lessons = replayed(mixed(220), regime, **NO_HINTS)
    mistakes = [x for x in outcomes[:120] if x.verdict.label != x.label and regime.is_reported(x.position)]
    reports = lessons(Source.REPORT)
    assert len(reports) > 10
    assert [(step_of(x), x.label) for x in reports] == [(x.position + 100, x.label) for x in mistakes]
    assert all(x.mail_id for x in reports)


def test_labels_that_nobody_reports_never_reach_the_filter():
    regime = Regime("cold")
    unreported = {n for n in range(450) if not regime.is_reported(n)}
    outcomes, _ = replayed(mixed(450), regime, **NO_HINTS)
    others, _ = replayed(swapped(mixed(450), unreported), regime, **NO_HINTS)
    assert [x.verdict for x in outcomes] == [x.verdict for x in others]


def test_the_silence_of_a_user_who_reports_nothing_counts():
    _, lessons = replayed(mixed(810), Regime("reported", reported=0))
    assert lessons(Source.SILENCE) and not lessons(Source.REPORT)


def test_the_share_of_wrong_reports_is_as_asked():
    settings = msgspec.convert(NO_HINTS, Settings)
    reports = evaluate(in_memory(mixed(100) * 2), Regime("cold", reported=1, wrong=0.25), settings).reports
    assert reports == {"accepted": 45, "refused": 0, "wrong": 11}


def test_reports_past_the_rate_limit_are_tried_again():
    _, lessons = replayed(
        [("spam", letters.spam(n)) for n in range(140)],
        Regime("cold", reported=1),
        feedback={"burst": 1, "per_hour": 1},
        **NO_HINTS,
    )
    reports = lessons(Source.REPORT)
    assert 5 < len(reports) < 15
    assert len({x.mail_id for x in reports}) == len(reports)


@pytest.mark.parametrize(("name", "imported"), [("reported", 200), ("cold", 0)])
def test_positions_and_reports_are_those_that_other_filters_are_measured_with(name, imported):
    judge = runpy.run_path(str(shared("judge/accuracy.py")))
    labelled = swapped(mixed(700), set(range(0, 700, 17)))
    outcomes, lessons = replayed(labelled, Regime(name), **NO_HINTS)
    scored, heard = [], []

    def score(raw):
        scored.append(raw)
        return outcomes[len(scored) - 1].verdict.is_spam

    peer = SimpleNamespace(cutoff=1, score=score, learn=lambda raw, label: heard.append((len(scored), label)))
    assert [x[0] for x in judge["reported"](peer, labelled, imported)] == [x.position for x in outcomes]
    assert heard[2 * imported :] == [(step_of(x), x.label) for x in lessons(Source.REPORT)] != []
