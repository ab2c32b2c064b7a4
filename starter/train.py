"""Logistic regression on features scaled by naive Bayes (Wang and Manning, 2012), as one weight a feature."""

import random
import re
import string
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from spamd.features.cells import cells_of
from spamd.features.extract import Extractor
from spamd.features.starter import IS_WORD, TABLE_BITS, TEXT_FEATURES, Starter, rows_of
from spamd.likeness.near_copies import NearCopies
from spamd.likeness.signature import signature
from spamd.mail.excerpt import Excerpt
from spamd.model.logistic import BASE_STRENGTH
from starter.letters import Letter
from starter.typical import typical_good_mail

Numbers = NDArray[np.float64]

LEAST_GOOD_MAIL = 40  # letters; of a language with fewer, nothing is learned
LEAST_LETTERS = 3  # that have a feature, so that no weight stands for one message
OLD_WEIGHT = 0.1  # of the corpora from 2002 to 2005
OLD = ("spamassassin", "enron")
SMOOTHING = 0.05
GAIN = 2.0  # the prior and the few iterations leave the odds too timid for mail that was held out
VARIANCE = 5.0  # of the Gaussian prior on each weight
ITERATIONS = 40
_COLLECTORS = re.compile(r"(?:linux-)?nvdimm|lists\.01|example|spamassassin|taint|enron", re.IGNORECASE)


def train(offered: Sequence[Letter]) -> Starter:
    good = Counter(x.language for x in offered if x.label == "ham")
    letters = _distinct([x for x in offered if good[x.language] >= LEAST_GOOD_MAIL])
    features = Extractor(TEXT_FEATURES).extract_all([_excerpt(x) for x in letters])
    is_spam = np.array([x.label == "spam" for x in letters])
    importance = _importance(letters, is_spam)

    keys, sizes = np.concatenate([x.keys for x in features]), [len(x.keys) for x in features]
    rows, values = rows_of(keys), np.concatenate([x.values for x in features])
    matrix = sparse.csr_matrix((values, rows, np.cumsum([0, *sizes])), (len(letters), 1 << TABLE_BITS))
    common = np.bincount(rows, minlength=1 << TABLE_BITS) >= LEAST_LETTERS
    weights, is_good_word = np.zeros(len(common)), np.zeros(len(common), bool)
    weights[common] = GAIN * _fitted(matrix[:, common], is_spam, importance)
    is_good_word[rows[IS_WORD[cells_of(keys)] & ~is_spam.repeat(sizes)]] = True
    return Starter.of(weights, is_good_word, typical_good_mail(letters, features, importance.tolist()))


def _excerpt(letter: Letter) -> Excerpt:
    """Names that only tell where a letter was collected become a word of that letter's own."""
    own = "".join(random.Random(letter.text).choices(string.ascii_lowercase, k=7))
    return Excerpt(subject=_COLLECTORS.sub(own, letter.subject), text=_COLLECTORS.sub(own, letter.text))


def _distinct(letters: Sequence[Letter]) -> list[Letter]:
    """One of each campaign."""
    seen: dict[str, NearCopies[int]] = defaultdict(lambda: NearCopies(30))
    kept = []
    for letter in letters:
        if not seen[letter.label].near(own := signature(_excerpt(letter))):
            seen[letter.label].add(own, len(kept))
            kept.append(letter)
    return kept


def _importance(letters: Sequence[Letter], is_spam: NDArray[np.bool_]) -> Numbers:
    """A kind of mail counts by the root of its size, and no language is known mostly from its spam."""
    groups = [(x.label, x.kind, x.language) for x in letters]
    sizes = Counter(groups)
    weights = np.array([(OLD_WEIGHT if x[1] in OLD else 1) / np.sqrt(sizes[x] + 10) for x in groups])
    languages = np.array([x.language for x in letters])
    for language in np.unique(languages[is_spam]):
        own = languages == language
        ratio = weights[own & ~is_spam].sum() / weights[own & is_spam].sum()
        weights[own & is_spam] *= min(ratio, np.sqrt(ratio))
    scaled: Numbers = weights / weights.mean()
    return scaled


def _fitted(matrix: sparse.csr_matrix, is_spam: NDArray[np.bool_], importance: Numbers) -> Numbers:
    """There is no bias, so a text of unknown words gets log-odds of 0."""
    present, sides = matrix.sign().T, (importance * is_spam, importance * ~is_spam)
    middle = np.sqrt(sides[0].sum() * sides[1].sum())
    spam, ham = (present @ side * middle / side.sum() + SMOOTHING for side in sides)
    scales, signs = np.abs(np.log(spam / ham)) + BASE_STRENGTH, np.where(is_spam, 1, -1)

    def loss(weights: Numbers) -> tuple[float, Numbers]:
        margins = signs * (matrix @ (weights * scales).astype(np.float32))
        errors = (-importance * signs * special.expit(-margins)).astype(np.float32)
        total = importance @ np.logaddexp(0, -margins) + weights @ weights / (2 * VARIANCE)
        return total, scales * (matrix.T @ errors) + weights / VARIANCE

    options = {"maxiter": ITERATIONS, "maxcor": 5}
    found: Numbers = optimize.minimize(loss, scales * 0, jac=True, method="L-BFGS-B", options=options).x
    return found * scales
