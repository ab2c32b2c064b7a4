"""An excerpt to its features."""

import math
from collections.abc import Sequence

import numpy as np

from spamd.config.learning import FeatureSettings
from spamd.features.cells import CELLS, OTHER_KINDS, Kind, cells_of
from spamd.features.hints import Hints
from spamd.features.keys import first_places, keys_of
from spamd.features.origin import Origin, origin_of
from spamd.features.starter import starter_for
from spamd.features.tokens import Tokenizer, Tokens
from spamd.features.vector import Features, Floats, Indexes
from spamd.mail.excerpt import Excerpt

VERSION = "5"  # raise it with any change to what an excerpt gives, so that models are rebuilt

# The text's kinds are scaled together, to a length of TEXT_WEIGHT. Each other kind is scaled to its weight.
WEIGHTS = {
    Kind.WORD: 1.0,
    Kind.BIGRAM: 0.8,
    Kind.GRAM: 0.3,
    Kind.HEADER_WORD: 1.4,
    Kind.MARKUP_WORD: 0.3,
    Kind.LINK_WORD: 0.7,
    Kind.SIGN: 0.9,
    Kind.LENGTH: 0.0,
}
TEXT_WEIGHT = 2.3
_DAMPING = 10.0  # keeps a kind with few features from giving each a large value

# From the features in each cell, _SQUARES gives the squared length of each kind outside the text, and then
# that of the text. With factors of single precision the sums are exact in double, so they are the same on
# every processor.
_SQUARES = np.array(
    [[kind is x for x in OTHER_KINDS] + [bool(block) * WEIGHTS[kind] ** 2] for block, kind in CELLS],
    np.float32,
).astype(float)
_SQUARE_OF_CELL = np.array([-1 if block else OTHER_KINDS.index(kind) for block, kind in CELLS])
_WEIGHT_OF_CELL = np.array([WEIGHTS[kind] * (TEXT_WEIGHT if block else 1) for block, kind in CELLS])


class Extractor:
    def __init__(self, settings: FeatureSettings) -> None:
        self.settings = settings
        self.tokenizer = Tokenizer(settings)
        self._hints = Hints(self.tokenizer.splitter) if settings.hints else None
        self._starter = starter_for(settings)
        self._guards_padding = settings.normalise and settings.padding_guard

    @property
    def typical_good_mail(self) -> Sequence[Features]:
        return self._starter.typical_good_mail if self._starter else ()

    @property
    def version(self) -> str:
        return VERSION + (self._starter.digest if self._starter else "")

    def extract(self, excerpt: Excerpt) -> Features:
        tokens, settings = self.tokenizer.tokenize(excerpt), self.settings
        every = keys_of(tokens.runs, len(excerpt.subject.encode()))
        every.sort()
        keys = every.take(firsts := first_places(every))
        counts = np.diff(firsts, append=len(every)).astype(np.float32) if settings.counts else None
        cells = cells_of(keys)
        if settings.normalise:
            values = _normalised(cells, counts)
        else:
            values = np.ones(len(keys), np.float32) if counts is None else counts.copy()
        if "length" in settings.groups:
            counts = _with_length(tokens, cells, values, counts)
        hints = self._hints.of(keys) if self._hints else None
        starter, leaning = self._starter.terms(keys, cells) if self._starter else (None, 0.0)
        return Features(
            keys,
            values,
            counts,
            hints,
            starter,
            0.0 if hints is None else float(hints.sum()),
            leaning,
            0.0 if starter is None else float(starter.sum()) + leaning,
            self._guards_padding,
            origin_of(excerpt, settings.hints) if "signs" in settings.groups else Origin(),
        )

    def extract_all(self, excerpts: Sequence[Excerpt]) -> list[Features]:
        return list(map(self.extract, excerpts))


def _normalised(cells: Indexes, counts: Floats | None) -> Floats:
    squares = np.bincount(cells, None if counts is None else counts**2, len(CELLS)).dot(_SQUARES)
    squares += _DAMPING
    values: Floats = (_WEIGHT_OF_CELL / np.sqrt(squares).take(_SQUARE_OF_CELL)).astype(np.float32).take(cells)
    return values if counts is None else values * counts


def _with_length(tokens: Tokens, cells: Indexes, values: Floats, counts: Floats | None) -> Floats:
    """Sets the value of the length, and returns counts in which the length has none."""
    is_length = cells == CELLS.index((0, Kind.LENGTH))
    values[is_length] = math.log(max(1, tokens.words_before[0]))
    return np.where(is_length, 0, np.float32(1) if counts is None else counts)
