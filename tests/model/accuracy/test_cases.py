"""Kinds of mail that have misled filters, on a site that has imported old English mail."""

import functools
import random

import pytest

from spamd.config.learning import FeatureSettings
from spamd.features.extract import Extractor
from spamd.lesson import Source
from spamd.mail.reader import read_excerpt
from tests.rigs import letters
from tests.rigs.classroom import Classroom
from tests.rigs.outside import corpus, shared

EXTRACTOR = Extractor(FeatureSettings())


def features_of(raw):
    return EXTRACTOR.extract(read_excerpt(raw))


@functools.cache
def site(name, count):
    lessons = [(label, features_of(raw)) for label, raw in random.Random(0).sample(corpus(name), count)]
    return Classroom(typical=EXTRACTOR.typical_good_mail).teach(lessons, Source.IMPORT)


def tagged(room, case):
    return [room.tags(features_of(path.read_bytes())) for path in sorted(shared(f"cases/{case}").iterdir())]


@pytest.mark.parametrize("name", ["spamassassin", "list"])
def test_spam_amid_a_salad_of_good_words_is_tagged(name):
    assert tagged(site(name, 1000), "word_salad") == [True] * 3


@pytest.mark.parametrize("name", ["spamassassin", "list"])
def test_good_mail_in_a_language_that_the_site_knows_only_as_spam_passes(name):
    assert set(tagged(site(name, 1000), "chinese_ham")) == {False}


def test_a_footer_that_all_spam_and_some_ham_has_is_no_hidden_spam():
    earlier = random.Random(0).sample(corpus("list")[:2500], 1500)
    room = Classroom(typical=EXTRACTOR.typical_good_mail).teach((x, features_of(raw)) for x, raw in earlier)
    texts = (read_excerpt(raw) for label, raw in corpus("list")[2500:] if label == "ham")
    ham = [features_of(letters.letter(" ".join(x.subject.split()), x.text)) for x in texts]
    assert sum(map(room.tags, ham)) < 0.005 * len(ham)


def test_a_site_that_knows_one_kind_of_ham_spares_newsletters_and_bounces():
    """The starter has learned from this mail, so this guards the mechanism and measures nothing."""
    wanted = [site("list", 1000).tags(features_of(raw)) for _, raw in corpus("wanted")]
    assert sum(wanted) <= 0.03 * len(wanted)
