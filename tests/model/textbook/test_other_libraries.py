"""The textbook settings compute what river and scikit-learn do."""

import random
from collections import Counter

import numpy as np
import pytest
from river import linear_model, naive_bayes, optim
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import MultinomialNB

from spamd.estimator import Classifier
from tests.model.textbook.test_worked_examples import CONFIGS
from tests.rigs.letters import HAM_WORDS, SPAM_WORDS

WORDS = HAM_WORDS + SPAM_WORDS
UNSEEN = "unseen"


def documents(labels, count=90):
    """Short texts whose words overlap much between the labels, so that no probability is extreme."""
    chance = random.Random(1)
    weights = {label: [chance.uniform(1, 3) for _ in WORDS] for label in labels}
    return [(" ".join(chance.choices(WORDS, weights[y], k=12)), y) for y in chance.choices(labels, k=count)]


def trained(config, examples, labels, features=None, **model):
    ours = Classifier(labels, CONFIGS / config, features, model)
    for x, y in examples:
        ours.learn_one(x, y)
    return ours


def probabilities(classifier, examples):
    return np.array([[p for _, p in sorted(classifier.predict_proba_one(x).items())] for x, _ in examples])


def bags(examples):
    return [(Counter(text.split()), label) for text, label in examples]


def with_bigrams(text):
    words = text.split()
    return words + [f"{a} {b}" for a, b in zip(["<s>", *words], [*words, "</s>"], strict=True)]


@pytest.mark.parametrize(
    ("config", "split", "labels", "smoothing", "counts"),
    [
        ("bayes-words.yaml", str.split, "ab", 1.0, True),
        ("bayes-words.yaml", str.split, "abc", 0.3, False),
        ("bayes-bigrams.yaml", with_bigrams, "ab", 2.0, True),
    ],
)
def test_naive_bayes_agrees_with_scikit_learn_given_a_column_for_the_unseen(
    config, split, labels, smoothing, counts
):
    train, test = documents(labels)[:70], documents(labels)[70:]
    seen = {token for text, _ in train for token in split(text)}
    vectors = CountVectorizer(
        analyzer=lambda text: [x if x in seen else UNSEEN for x in split(text)],
        vocabulary=[*sorted(seen), UNSEEN],
        binary=not counts,
    ).transform
    theirs = MultinomialNB(alpha=smoothing).fit(vectors([x for x, _ in train]), [y for _, y in train])
    ours = trained(config, train, labels, {"counts": counts}, smoothing=smoothing)
    assert probabilities(ours, test) == pytest.approx(
        theirs.predict_proba(vectors([x for x, _ in test])), abs=1e-4
    )


def test_naive_bayes_agrees_with_river_once_that_has_met_the_unseen_word():
    train, test = bags(documents("ab"))[:70], bags(documents("ab"))[70:]
    theirs = naive_bayes.MultinomialNB(alpha=1)
    for bag, label in train:
        theirs.learn_one({**bag, UNSEEN: 0}, label)
    ours = trained("bayes-words.yaml", train, "ab")
    assert probabilities(ours, test) == pytest.approx(probabilities(theirs, test), abs=1e-5)


@pytest.mark.parametrize(
    ("steps", "schedule"),
    [("fixed", optim.schedulers.Constant(0.1)), ("1/t", optim.schedulers.InverseScaling(0.1, power=1))],
)
def test_logistic_regression_agrees_with_river_step_by_step(steps, schedule):
    ours = trained("logistic-words.yaml", [], (False, True), steps=steps, rate=0.1, l2=0)
    theirs = linear_model.LogisticRegression(optim.SGD(schedule), intercept_lr=schedule)
    for number, (bag, label) in enumerate(bags(documents((False, True)))):
        x = {**bag, "real": number % 5 - 2.25}
        assert ours.predict_proba_one(x) == pytest.approx(theirs.predict_proba_one(x), abs=1e-5)
        ours.learn_one(x, label)
        theirs.learn_one(x, label)


@pytest.mark.parametrize("l2", [0.01, 2.0])  # the second shrinks so fast that the factor is folded in
def test_lazy_l2_agrees_with_scikit_learn(l2):
    train, test = documents("ab")[:70] * 3, documents("ab")[70:]
    vectors = CountVectorizer(vocabulary=WORDS).transform
    theirs = SGDClassifier(
        "log_loss", alpha=l2, learning_rate="constant", eta0=0.1, max_iter=1, tol=None, shuffle=False
    ).fit(vectors([x for x, _ in train]).toarray(), [y for _, y in train])
    ours = trained("logistic-words.yaml", train, "ab", rate=0.1, l2=l2)
    assert probabilities(ours, test) == pytest.approx(
        theirs.predict_proba(vectors([x for x, _ in test])), abs=1e-4
    )


def test_softmax_agrees_with_river_at_half_the_rate():
    examples = bags(documents("abc"))
    theirs = linear_model.SoftmaxRegression(optim.SGD(0.05))
    for label in "abc":  # it learns only of the labels that it has met
        theirs.weights[label]
    for bag, label in examples[:70]:
        theirs.learn_one({**bag, "bias": 1}, label)
    ours = trained("logistic-words.yaml", examples[:70], "abc", rate=0.1, l2=0)
    expected = probabilities(theirs, [({**bag, "bias": 1}, label) for bag, label in examples[70:]])
    assert probabilities(ours, examples[70:]) == pytest.approx(expected, abs=1e-4)
