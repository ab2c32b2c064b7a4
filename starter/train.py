"""Logistic regression on features scaled by naive Bayes (Wang and Manning, 2012), as one weight a feature."""

import dataclasses
import random
import re
import string
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from spamd.features.cells import CELLS, Kind, cells_of
from spamd.features.extract import Extractor
from spamd.features.starter import IS_WORD, TABLE_BITS, TEXT_FEATURES, Starter, loudness, rows_of
from spamd.likeness.near_copies import NearCopies
from spamd.likeness.signature import signature
from spamd.mail.excerpt import Excerpt
from starter import written
from starter.letters import Letter
from starter.typical import typical_good_mail

Numbers = NDArray[np.float64]

LEAST_GOOD_MAIL = 40  # letters; of a language with fewer, nothing is learned
LEAST_LETTERS = 4  # that have a feature, so that no weight stands for one message
# Of ham and of spam, for the kinds that are least like a mailbox of today. Good mail ages better than spam.
WEIGHTS = {"spamassassin": (0.25, 0.07), "enron": (0.25, 0.07), "blog": (0.3, 0), "package": (0.3, 0)}
EMPHASIS = {Kind.WORD: 1.5, Kind.BIGRAM: 0.9, Kind.GRAM: 0.5}  # on the prior's spread
SMOOTHING = 0.05
BASE_STRENGTH = 0.4  # of a feature about which naive Bayes knows nothing
NOISE = 8.0  # the variance of what each value is multiplied by in training, as by dropout
GAIN = 2.9  # the noise leaves the odds too timid for whole messages
VARIANCE = 50.0  # of the Gaussian prior on each weight
ITERATIONS = 40
WITH_FOOTER = 0.35  # the share of letters that are given one
_COLLECTORS = re.compile(r"(?:linux-)?nvdimm|lists\.01|example|spamassassin|taint|enron", re.IGNORECASE)


def train(offered: Sequence[Letter]) -> Starter:
    good = Counter(x.language for x in offered if x.label == "ham")
    letters = _distinct([x for x in offered if good[x.language] >= LEAST_GOOD_MAIL])
    footers = written.footers()
    features = Extractor(TEXT_FEATURES).extract_all([_excerpt(_footed(x, footers)) for x in letters])
    is_spam = np.array([x.label == "spam" for x in letters])
    importance = _importance(letters, is_spam)

    keys, sizes = np.concatenate([x.keys for x in features]), [len(x.keys) for x in features]
    volumes = [loudness(np.count_nonzero(IS_WORD[cells_of(x.keys)])) for x in features]
    rows, values = rows_of(keys), np.array(volumes, np.float32).repeat(sizes)
    matrix = sparse.csr_matrix((values, rows, np.cumsum([0, *sizes])), (len(letters), 1 << TABLE_BITS))
    common = np.bincount(rows, minlength=1 << TABLE_BITS) >= LEAST_LETTERS
    weights, is_good_word = np.zeros(len(common)), np.zeros(len(common), bool)
    emphasis = np.zeros(len(common))
    emphasis[rows] = np.array([EMPHASIS.get(kind, 0) for _, kind in CELLS])[cells_of(keys)]
    weights[common] = GAIN * _fitted(matrix[:, common], emphasis[common], is_spam, importance)
    is_good_word[rows[IS_WORD[cells_of(keys)] & ~is_spam.repeat(sizes)]] = True
    return Starter.of(weights, is_good_word, typical_good_mail(letters, features, importance.tolist()))


def _footed(letter: Letter, footers: list[str]) -> Letter:
    """Both labels get footers equally often, so that a footer says nothing."""
    chance = random.Random(letter.subject + letter.text)
    if chance.random() >= WITH_FOOTER:
        return letter
    return dataclasses.replace(letter, text=f"{letter.text}\n{chance.choice(footers)}")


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
    weights = np.array([WEIGHTS.get(x[1], (1, 1))[x[0] == "spam"] / np.sqrt(sizes[x] + 10) for x in groups])
    languages = np.array([x.language for x in letters])
    for language in np.unique(languages[is_spam]):
        own = languages == language
        ratio = weights[own & ~is_spam].sum() / weights[own & is_spam].sum()
        weights[own & is_spam] *= min(ratio, np.sqrt(ratio))
    scaled: Numbers = weights / weights.mean()
    return scaled


def _fitted(
    matrix: sparse.csr_matrix, emphasis: Numbers, is_spam: NDArray[np.bool_], importance: Numbers
) -> Numbers:
    """There is no bias, so a text of unknown words gets log-odds of 0.

    Each margin is cut by half the variance that the noise would give it, which is exact for the exponential
    loss (van der Maaten and others, 2013). So a verdict must rest on many features, and the chance words of
    an unfamiliar text add up to little.
    """
    present, sides = matrix.sign().T, (importance * is_spam, importance * ~is_spam)
    middle = np.sqrt(sides[0].sum() * sides[1].sum())
    spam, ham = (present @ side * middle / side.sum() + SMOOTHING for side in sides)
    scales, signs = emphasis * (np.abs(np.log(spam / ham)) + BASE_STRENGTH), np.where(is_spam, 1, -1)
    squares = NOISE * matrix.power(2)

    def loss(weights: Numbers) -> tuple[float, Numbers]:
        scaled = (weights * scales).astype(np.float32)
        margins = signs * (matrix @ scaled) - squares @ scaled**2 / 2
        errors = (importance * special.expit(-margins)).astype(np.float32)
        total = importance @ np.logaddexp(0, -margins) + weights @ weights / (2 * VARIANCE)
        slopes = scaled * (squares.T @ errors) - matrix.T @ (signs * errors).astype(np.float32)
        return total, scales * slopes + weights / VARIANCE

    options = {"maxiter": ITERATIONS, "maxcor": 5}
    found: Numbers = optimize.minimize(loss, scales * 0, jac=True, method="L-BFGS-B", options=options).x
    return found * scales
