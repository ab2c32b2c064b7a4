import math
import mmap
import subprocess
import sys

import numpy as np
import pytest

from spamd.config.learning import ModelSettings
from spamd.lesson import Source
from spamd.model import readiness
from spamd.model.blend import STARTER_CREDIT, credibility
from spamd.model.fitting.drift import DriftDetector
from spamd.model.learner import Example, Learner
from spamd.model.model import Model
from spamd.model.padding import handicap
from spamd.model.scale import to_log_odds, to_score
from tests.model.pupils import NEWS_WORDS, SMALL, both, features_of, ham, news, spam, trained, untaught
from tests.rigs import letters
from tests.rigs.classroom import Classroom

THREE = ("ham", "spam", "newsletter")
GOOD = "".join(f" {letters.parse(letters.ham(n)).get_content()}" for n in range(5))
PADDED = features_of(letters.pitch(text=letters.PITCH + GOOD))


def test_a_model_is_ready_at_once_with_a_starter_and_else_only_ranks():
    room = Classroom(SMALL)
    assert room.log_odds(spam(1)) > 0 > room.log_odds(ham(1))
    assert not room.model.ready and room.model.needs == {"ham": 10, "spam": 10}
    assert untaught().tags(spam(1)) and not untaught().tags(ham(1))


def test_a_trained_model_tells_new_mail_apart():
    assert trained().examine(both(range(100, 130))).accuracy_percent == 100


@pytest.mark.parametrize(("hams", "spams", "ready"), [(10, 10, True), (9, 50, False), (50, 9, False)])
def test_without_a_starter_readiness_takes_both_classes(hams, spams, ready):
    lessons = [("ham", ham(n)) for n in range(hams)] + [("spam", spam(n)) for n in range(spams)]
    model = Classroom(SMALL).teach(lessons, Source.REPORT, "user@example.com").model
    assert model.ready == ready and model.needs == readiness.needs(False, hams, spams)


def test_lessons_count_as_far_as_the_sites_ham_has_shown_the_message():
    assert credibility(-9, 0.1, 1, 500) == pytest.approx(credibility(-9, 0.8, 500, 500) / 8)
    assert credibility(9, 0.1, 500, 500) == pytest.approx(credibility(9, 0.8, 500, 500) / 2)
    assert credibility(9, 1, 10, 500) < credibility(9, 1, 10, 10) < credibility(9, 1, 500, 500) < 1
    assert trained().model.read(news(1)).familiarity() < trained().model.read(ham(99)).familiarity() / 1.5


def test_no_amount_of_good_wording_earns_more_than_the_starters_credit():
    features = features_of(letters.letter("Re: the draft", GOOD, "friend@example.org"))
    assert features.opinion < -STARTER_CREDIT < untaught().log_odds(features) - features.hinted


def test_the_sites_lessons_overrule_the_starter_where_they_bear():
    room = untaught()
    assert room.tags(spam(99))
    room.teach((label, (spam if label == "ham" else ham)(n)) for n in range(20) for label in ("ham", "spam"))
    assert not room.tags(spam(99)) and room.tags(ham(99))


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


@pytest.mark.parametrize(
    "text", [letters.PITCH + GOOD, GOOD + letters.PITCH, GOOD[:900] + letters.PITCH + GOOD[900:]]
)
def test_good_words_around_a_spam_do_not_hide_it(text):
    room = trained().teach([("spam", features_of(letters.pitch(n))) for n in range(3)])
    padded = features_of(letters.pitch(text=text))
    assert room.tags(padded) and room.model.contributions(padded).is_by_passage


def test_mail_of_an_unfamiliar_kind_is_not_tagged_for_one_line():
    text = f"{' '.join(NEWS_WORDS * 9)} claim your exclusive discount offer {' '.join(NEWS_WORDS)} regards"
    digest = features_of(letters.letter("Digest", text, "digest@news.example"))
    assert not trained().model.contributions(digest).is_by_passage
    assert not untaught().model.contributions(PADDED).is_by_passage


@pytest.mark.parametrize("features", [ham(99), news(1), PADDED])
def test_contributions_are_the_whole_score(features):
    room = trained(labels=THREE).teach([("newsletter", news(0)), ("spam", features_of(letters.pitch()))])
    room.teach([("spam", ham(98))], Source.REPORT, "user@example.com")
    parts = room.model.contributions(features, "user@example.com")
    total = (parts.bayes + parts.logistic + parts.starter + parts.hints + parts.taste).sum(axis=1)
    mixes = room.model.decide(reading := room.model.read(features)).mixes
    bias = mixes[0].starter * features.leaning - parts.is_by_passage * handicap(reading.sums[0].bayes)
    assert parts.constant == pytest.approx([0, bias, mixes[1].bias], abs=0.5 if parts.is_by_passage else 1e-3)
    assert total + parts.constant == pytest.approx(room.model.score(features, "user@example.com").log_odds)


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


def test_scoring_and_learning_do_not_import_river():
    code = "import sys; from tests.model.pupils import *; trained(60).copy().log_odds(ham(1))"
    code += "; assert 'river' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
