import math
import mmap
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from spamd.config.learning import ModelSettings
from spamd.lesson import DAY, Source
from spamd.model import readiness
from spamd.model.drift import DriftDetector
from spamd.model.learner import Example, Learner
from spamd.model.model import Model
from spamd.model.scale import to_log_odds, to_score
from tests.model.pupils import SMALL, both, features_of, ham, news, spam, trained
from tests.rigs import letters
from tests.rigs.classroom import Classroom

THREE = ("ham", "spam", "newsletter")
PADDED = features_of(
    letters.pitch(
        text=letters.PITCH + " ".join(f" {letters.parse(letters.ham(n)).get_content()}" for n in range(8))
    )
)


def test_an_untrained_model_ranks_by_hints_and_is_not_ready():
    room = Classroom(SMALL)
    assert room.log_odds(spam(1)) > 0 > room.log_odds(ham(1))
    assert not room.model.ready and room.model.needs == {"ham": 10, "spam": 10}


def test_a_trained_model_tells_new_mail_apart():
    assert trained().examine(both(range(100, 130))).accuracy_percent == 100


@pytest.mark.parametrize(
    ("hams", "spams", "source", "span", "ready"),
    [
        (10, 10, Source.REPORT, 0, True),
        (9, 50, Source.ADMIN, DAY, False),
        (0, 120, Source.ADMIN, DAY, False),
        (1, 120, Source.ADMIN, DAY, True),
        (1, 120, Source.ADMIN, 60, False),
        (1, 120, Source.REPORT, DAY, False),
    ],
)
def test_readiness_takes_both_classes_and_can_be_told_from_the_log(hams, spams, source, span, ready):
    lessons = [("ham", ham(n)) for n in range(hams)] + [("spam", spam(n)) for n in range(spams)]
    room = Classroom(SMALL).teach(lessons[:5], source, "user@example.com", 1e9)
    model = room.teach(lessons[5:], source, "user@example.com", 1e9 + span).model
    assert model.ready == ready
    assert model.needs == readiness.needs(SMALL, Counter((label, source) for label, _ in lessons), span)


def test_a_second_model_on_the_same_buffer_sees_each_lesson():
    labels = ("ham", "spam")
    buffer = mmap.mmap(-1, Model.size(SMALL, labels))
    writer, reader, lessons = Model(SMALL, labels, buffer), Model(SMALL, labels, buffer), both(range(12))
    learner = Learner(writer, lambda position: lessons[position][1])
    for position, (label, features) in enumerate(lessons):
        learner.learn(Example(position, 0, features, label, Source.ADMIN, None))
        assert reader.score(spam(99)) == writer.score(spam(99))
    assert reader.ready


def test_a_third_label_is_learned_and_an_untaught_one_never_wins():
    room = trained(labels=THREE)
    assert room.model.score(news(99)).log_odds[2] < -10
    room.teach(("newsletter", news(n)) for n in range(20))
    best = [np.argmax(room.model.score(x).log_odds) for x in (ham(99), spam(99), news(99))]
    assert best == [0, 1, 2]


def test_two_labels_need_one_weight_a_feature():
    assert (
        Model(SMALL, ("ham", "spam")).state.table.shape[1] == 4
    )  # two counts, the weight, and its step size


def test_good_words_after_a_spam_do_not_hide_it():
    room = trained().teach([("spam", features_of(letters.pitch(n))) for n in range(3)])
    assert room.tags(PADDED) and room.model.contributions(PADDED).opening.rest > 2000


@pytest.mark.parametrize("features", [ham(99), news(1), PADDED])
def test_contributions_are_the_whole_score(features):
    room = trained(labels=THREE).teach([("newsletter", news(0)), ("spam", features_of(letters.pitch()))])
    room.teach([("spam", ham(98))], Source.REPORT, "user@example.com")
    parts = room.model.contributions(features, "user@example.com")
    total = (parts.bayes + parts.logistic + parts.hints + parts.taste).sum(axis=1)
    biases = [0, *(mix.bias for mix in room.model.blend.mixes())]
    biases[1] -= parts.opening.handicap if parts.opening else 0
    assert parts.constant == pytest.approx(biases, abs=1e-3)
    assert total + parts.constant == pytest.approx(room.model.score(features, "user@example.com").log_odds)


@pytest.mark.parametrize("labels", [THREE[:2], THREE])
def test_messages_scored_together_get_exactly_the_scores_that_each_gets_alone(labels):
    room = trained(labels=labels).teach([("spam", features_of(letters.pitch()))])
    model = room.teach([("spam", ham(98))], Source.REPORT, "user@example.com").model
    batch = [ham(98), PADDED, features_of(b""), spam(99), ham(98), news(1)]
    users = [None, None, None, "other@example.com", "user@example.com", None]
    assert model.score_all(batch, users) == list(map(model.score, batch, users))


@pytest.mark.parametrize("use", ["bayes", "logistic"])
def test_either_model_can_be_used_alone(use):
    scores = trained(20, ModelSettings(use=use, table_bits=16)).model.score(spam(99))
    assert scores.log_odds == getattr(scores, use) and scores.log_odds[1] > 0


def test_the_threshold_is_at_ten_to_one_and_the_score_never_saturates():
    assert to_score(math.log(10)) == 5 and to_score(1000) - to_score(999) == pytest.approx(1)
    assert to_log_odds(to_score(-3.5)) == pytest.approx(-3.5)


def test_drift_is_a_rise_in_mistakes():
    detector = DriftDetector()
    assert not any(detector.update(number % 50 > 0) for number in range(2000))
    assert any([detector.update(number % 2 == 0) for number in range(300)])  # noqa: C419
    assert not any(detector.update(True) for _ in range(2000))


def test_scoring_and_a_few_lessons_do_not_import_river():
    code = "import sys; from tests.model.pupils import *; trained(20).copy().log_odds(ham(1))"
    code += "; assert 'river' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
