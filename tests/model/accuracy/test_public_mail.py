"""Bounds well outside today's figures, on part of a public corpus. bench/ measures the whole."""

import functools
import random
from unittest import mock

import pytest

from spamd.config.learning import FeatureSettings
from spamd.features.extract import Extractor
from spamd.lesson import Source
from spamd.mail.excerpt import Excerpt
from spamd.mail.reader import read_excerpt
from tests.rigs.classroom import Classroom, drawn
from tests.rigs.disguises import DISGUISES, PADDINGS, disguised
from tests.rigs.outside import corpus

with mock.patch("spamd.features.extract.starter_for", return_value=None):  # it has seen this mail
    extract = Extractor(FeatureSettings()).extract


@functools.cache
def excerpts():
    return [
        (label, read_excerpt(raw)) for label, raw in random.Random(0).sample(corpus("spamassassin"), 3000)
    ]


@functools.cache
def halves():
    mail = [(label, extract(excerpt)) for label, excerpt in excerpts()]
    return mail[:1500], mail[1500:]


@functools.cache
def trained():
    return Classroom().teach(halves()[0], Source.IMPORT)


def test_unseen_mail_is_ranked_and_tagged_well():
    found = trained().examine(halves()[1])
    assert found.roca_error_percent < 0.1 and found.cost < 70 and found.calibration_error_percent < 2


def test_all_spam_and_then_all_ham_is_as_good_as_mixed():
    found = Classroom().teach(sorted(halves()[0], key=lambda x: x[0] == "ham")).examine(halves()[1])
    assert found.roca_error_percent < 0.1 and found.cost < 45 and found.calibration_error_percent < 2


def test_the_score_stays_calibrated_when_few_lessons_are_spam():
    lessons = [x for number, x in enumerate(halves()[0]) if x[0] == "ham" or number % 9 == 0]
    assert Classroom().teach(lessons).examine(halves()[1]).calibration_error_percent < 5


@pytest.mark.parametrize(("hams", "spams"), [(10, 200), (25, 400), (20, 20)])
def test_few_lessons_of_ham_bring_few_false_positives(hams, spams):
    found = [Classroom().teach(drawn(halves()[0], hams, spams, x)).examine(halves()[1]) for x in range(4)]
    assert sum(x.false_positives for x in found) < 0.025 * sum(x.ham for x in found)
    assert sum(x.missed for x in found) < 0.75 * sum(x.spam for x in found)


@functools.cache
def recall(disguise):
    good = [word for label, x in excerpts()[:500] if label == "ham" for word in x.text.split()]
    spam, chance = [x for label, x in excerpts()[1500:] if label == "spam"], random.Random(0)
    raws = [disguised(x, (DISGUISES | PADDINGS)[disguise], good, chance) for x in spam]
    return 100 * sum(trained().tags(extract(read_excerpt(raw))) for raw in raws) / len(raws)


@pytest.mark.parametrize("disguise", [name for name in DISGUISES if name != "none"])
def test_a_disguise_loses_at_most_two_points_of_recall(disguise):
    assert recall(disguise) >= recall("none") - 2 > 85


@pytest.mark.parametrize("padding", PADDINGS)
def test_padding_frees_a_minority_of_spam_even_without_a_starter(padding):
    assert recall(padding) >= recall("none") - (25 if "bytes" in padding else 40)


@pytest.mark.parametrize(("truth", "claim"), [("ham", "spam"), ("spam", "ham")])
def test_one_users_contrary_reports_cost_the_others_under_a_tenth(truth, claim):
    tests = halves()[1]
    reports = [(claim, features) for label, features in tests if label == truth][:200]
    after = trained().copy().teach(reports, Source.REPORT, "odd@example.com")
    assert after.examine(tests).cost < 1.1 * trained().examine(tests).cost


def test_text_without_spaces_or_known_words_is_learned():
    def in_ideographs(text):
        codes = [sum(word.encode()) * len(word) for word in text.lower().split()[:300]]
        return Excerpt(text="".join(chr(0x5000 + x % 59) + chr(0x6000 + x % 61) for x in codes))

    mail = [(label, extract(in_ideographs(x.text))) for label, x in excerpts()[:1500]]
    assert Classroom().teach(mail[:1000]).examine(mail[1000:]).roca_error_percent < 2
