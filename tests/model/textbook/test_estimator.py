import doctest
import math
import pickle

import pytest
from river import checks, evaluate, feature_extraction, metrics

from spamd import estimator
from spamd.estimator import Classifier
from tests.evaluate.corpora import mixed
from tests.rigs import letters
from tests.rigs.outside import PROJECT
from tests.rigs.site import Site

SMALL = {"table_bits": 12}


def taught(examples, **options):
    classifier = Classifier(**options)
    for y, x in examples:
        classifier.learn_one(x, y)
    return classifier


def test_it_passes_the_checks_that_river_has_for_estimators():
    checks.check_estimator(Classifier(model=SMALL | {"replay": 1}))


def test_it_scores_mail_as_the_daemon_does(tmp_path):
    site = Site(tmp_path)
    for label, raw in mixed(40):
        site.learn(label, raw)
    raw = letters.pitch()
    log_odds = site.verdict(raw).scores.log_odds[1]
    for x in (raw, letters.parse(raw)):
        ham, spam = taught(mixed(40)).predict_proba_one(x).values()
        assert spam / ham == pytest.approx(math.exp(log_odds), rel=0.05 * (x is not raw) + 1e-6)


@pytest.mark.parametrize(
    ("make", "wrap"),
    [
        (Classifier, str),
        (Classifier, lambda text: {"body": text, "size": 0.5, "missing": None}),
        (lambda: feature_extraction.TFIDF(ngram_range=(1, 2)) | Classifier(), str),
    ],
)
def test_it_learns_texts_under_rivers_validation(make, wrap):
    stream = [(wrap(letters.parse(raw).get_content()), label == "spam") for label, raw in mixed(90)]
    assert evaluate.progressive_val_score(stream, make(), metrics.Accuracy()).get() > 0.9


def test_a_number_beside_a_text_counts():
    examples = [(n % 2 == 1, {"body": "Hello", "links": n % 2}) for n in range(60)]
    classifier = taught(examples)
    assert [classifier.predict_one({"body": "Hello", "links": n}) for n in (0, 1)] == [False, True]


def test_labels_taken_as_they_come_give_the_same_model_as_named_ones():
    examples = [("news", "This week in gardening"), *mixed(20)[1:], ("bill", "Your invoice")]
    named = taught(examples, labels=("ham", "news", "spam", "bill"))
    assert taught(examples).predict_proba_one("invoice") == named.predict_proba_one("invoice")


def test_a_pickled_classifier_goes_on_as_the_original_does():
    original = taught(mixed(30))
    copy = pickle.loads(pickle.dumps(original))
    for classifier in (original, copy):
        classifier.learn_one(letters.pitch(), "spam")
    assert copy.predict_proba_one(letters.pitch(1)) == original.predict_proba_one(letters.pitch(1))


def test_a_label_that_comes_too_late_is_refused_and_harms_nothing(monkeypatch):
    monkeypatch.setattr(estimator, "KEPT", 5)
    classifier = taught(mixed(30))
    with pytest.raises(ValueError, match="labels="):
        classifier.learn_one("This week in gardening", "news")
    assert classifier.predict_one(letters.spam(99)) == "spam"


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: Classifier(("a", "b")).learn_one("text", "c"), "not one of the labels"),
        (lambda: Classifier(("a", "a")), "all different"),
        (lambda: Classifier(model={"rat": 1}), "rat"),
        (lambda: Classifier().learn_one({"size": float("nan")}, True), "'size' is nan"),
        (lambda: Classifier().learn_one(["words"], True), "not list"),
    ],
)
def test_a_mistake_names_its_cause(mistake, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        mistake()


def test_the_examples_in_the_manual_run():
    failed, attempted = doctest.testfile(str(PROJECT / "docs/python.md"), module_relative=False)
    assert (failed, attempted > 0) == (0, True)
