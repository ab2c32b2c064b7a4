"""Features of made-up mail, and models that have learned some."""

import functools
import random

from spamd.config.learning import FeatureSettings, ModelSettings
from spamd.features.extract import Extractor
from spamd.lesson import Source
from spamd.mail.reader import read_excerpt
from tests.rigs import letters
from tests.rigs.classroom import Classroom

SMALL = ModelSettings(table_bits=16)
NEWS_WORDS = ["digest", "weekly", "issue", "editor", "column", "readers", "edition", "headlines", "podcast"]
_EXTRACTOR = Extractor(FeatureSettings())


def features_of(raw):
    return _EXTRACTOR.extract(read_excerpt(raw))


@functools.cache
def ham(number):
    return features_of(letters.ham(number))


@functools.cache
def spam(number):
    return features_of(letters.spam(number))


@functools.cache
def news(number):
    text = " ".join(random.Random(number).choices(NEWS_WORDS, k=40))
    return features_of(letters.letter(f"Digest {number}", text, "digest@news.example", number=number))


def both(numbers):
    return [lesson for number in numbers for lesson in (("ham", ham(number)), ("spam", spam(number)))]


def untaught(settings=SMALL, labels=("ham", "spam")):
    return Classroom(settings, labels, _EXTRACTOR.typical_good_mail)


def trained(each=60, settings=SMALL, labels=("ham", "spam")):
    return untaught(settings, labels).teach(both(range(each)), Source.IMPORT)
