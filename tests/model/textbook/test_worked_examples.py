"""Answers that the course texts work out by hand, and what each feature setting means."""

import math

import pytest

from spamd.config.learning import FeatureSettings, ModelSettings
from spamd.estimator import Classifier
from spamd.features.extract import Extractor
from spamd.features.vector import from_mapping
from spamd.mail.excerpt import Excerpt
from spamd.model.model import Model
from tests.rigs.outside import PROJECT

CONFIGS = PROJECT / "config/textbook"


def test_naive_bayes_answers_the_question_of_three_messages():
    bayes = Classifier(config=CONFIGS / "bayes-words.yaml")
    bayes.learn_one("please pass on to your groups", "ham")
    bayes.learn_one("we deliver to your door within 24 hours", "spam")
    bayes.learn_one("please update your account details with citibank", "spam")
    assert bayes.predict_proba_one("please forward to your groups")["spam"] == pytest.approx(0.2338, abs=5e-5)


def test_logistic_regression_finds_the_film_review_positive():
    review = from_mapping({"positive": 3, "negative": 2, "no": 1, "pronouns": 3, "!": 0, "log length": 4.19})
    model = Model(ModelSettings(use="logistic", steps="fixed"), ("negative", "positive"))
    weights = model.state.table[:, len(model.labels)]
    weights[review.keys >> model.state.shift] = 2.5, -5.0, -1.2, 0.5, 2.0, 0.7
    model.state.bias[:] = 0.1
    z = model.score(review).log_odds[1]
    assert (round(z, 3), round(1 / (1 + math.exp(-z)), 2)) == (0.833, 0.70)


def features(text, **settings):
    plain = {"groups": ("words",), "counts": True, "normalise": False, "hints": False}
    found = Extractor(FeatureSettings(**plain | settings)).extract(Excerpt(text=text))
    return dict(zip((found.keys >> 8).tolist(), found.values.tolist(), strict=True))


@pytest.mark.parametrize(
    ("settings", "values"),
    [
        ({}, [1, 1, 1, 1, 2]),
        ({"counts": False}, [1] * 5),
        ({"punctuation": True}, [1, 1, 1, 1, 1, 2]),
        ({"stop_words": ("the", "on")}, [1] * 3),
        ({"groups": ("bigrams",)}, [1] * 5),
        ({"groups": ("bigrams",), "boundaries": True}, [1] * 7),
        ({"groups": ("length",)}, [math.log(6)]),
    ],
)
def test_a_sentence_has_the_features_that_the_settings_name(settings, values):
    assert sorted(features("The cat sat on the mat.", **settings).values()) == pytest.approx(values)


def test_character_grams_overlap():
    assert sorted(features("banana", groups=("grams",), gram_length=3).values()) == [1, 1, 2]


def test_stemming_removes_affixes():
    assert features("jumped cats", stemmer="porter") == features("cat jumping", stemmer="porter")
    assert features("jumped cats") != features("cat jumping")
