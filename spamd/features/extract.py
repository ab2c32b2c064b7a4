"""An excerpt to its features."""

import math

import numpy as np

from spamd.config.learning import FeatureSettings
from spamd.features.hints import HintFinder
from spamd.features.keys import HASH_MASK, KINDS, STAGES, keys_of
from spamd.features.tokens import Kind, Tokenizer
from spamd.features.vector import NO_HINTS, Features, Floats, Indexes, Keys, Stages
from spamd.mail.excerpt import Excerpt

VERSION = "1"  # raise it with any change to what an excerpt gives, so that models are rebuilt

# The text's kinds are scaled together, to a length of TEXT_WEIGHT. Each other kind is scaled to its weight.
WEIGHTS = {
    Kind.WORD: 1.0,
    Kind.BIGRAM: 0.4,
    Kind.GRAM: 0.4,
    Kind.HEADER_WORD: 0.6,
    Kind.HEADER_SHAPE: 0.7,
    Kind.MARKUP_WORD: 0.3,
    Kind.LINK_WORD: 0.5,
    Kind.SIGN: 0.5,
}
TEXT_WEIGHT = 1.7
LONG_TEXT = 1200  # bytes from which a text may be a short one with padding
_DAMPING = 10  # keeps a kind with few features from giving each a large value

# A cell is a key's low byte. From the features in each cell, _SQUARES gives the squared length of each
# kind outside the text, and then that of the text up to each stage.
_STAGE, _KIND = np.divmod(np.arange(STAGES * KINDS), KINDS)
_WEIGHT = np.array([WEIGHTS.get(Kind(x), 0) if x < len(Kind) else 0 for x in range(KINDS)])[_KIND]
_SQUARES = np.vstack(
    [(_STAGE == 0) & (kind == _KIND) for kind in range(KINDS)]
    + [((_STAGE > 0) & (stage >= _STAGE)) * _WEIGHT**2 for stage in range(STAGES)]
).astype(np.float32)
_SQUARE_OF_CELL = np.where(_STAGE, len(_SQUARES) - 1, _KIND)
_WEIGHT_OF_CELL = (_WEIGHT * np.where(_STAGE, TEXT_WEIGHT, 1)).astype(np.float32)


class Extractor:
    def __init__(self, settings: FeatureSettings) -> None:
        self.version = VERSION
        self.settings = settings
        self.tokenizer = Tokenizer(settings)
        self._hints = HintFinder(self.tokenizer.splitter) if settings.hints else None

    def extract(self, excerpt: Excerpt) -> Features:
        tokens, settings = self.tokenizer.tokenize(excerpt), self.settings
        keys, counts = _distinct(keys_of(tokens.runs, tokens.subject_at), settings.counts)
        cells = keys.astype(np.uint8)  # stage and kind
        stages, text_size = None, len(tokens.data) - tokens.subject_at
        if settings.normalise:
            values, squares = _normalised(cells.astype(np.intp), counts)
            if text_size >= LONG_TEXT and settings.padding_guard:
                stages = Stages(cells // KINDS, squares[KINDS:].tolist(), text_size)
        else:
            values = np.ones(len(keys), np.float32) if counts is None else counts.copy()
        if "length" in settings.groups:
            is_length = cells == Kind.LENGTH
            values[is_length] = math.log(max(1, tokens.word_count))
            counts = np.where(is_length, 0, np.float32(1) if counts is None else counts)
        hints = self._hints.find(keys) if self._hints and len(keys) else NO_HINTS
        return Features(keys, values, counts, hints, stages)


def _distinct(keys: Keys, counted: bool) -> tuple[Keys, Floats | None]:
    keys.sort()
    is_first = np.empty(len(keys), bool)
    is_first[:1] = True
    hashes = keys & HASH_MASK
    np.not_equal(hashes[1:], hashes[:-1], out=is_first[1:])
    firsts = is_first.nonzero()[0]
    return keys.take(firsts), np.diff(firsts, append=len(keys)).astype(np.float32) if counted else None


def _normalised(cells: Indexes, counts: Floats | None) -> tuple[Floats, Floats]:
    in_cells = np.bincount(cells, None if counts is None else counts**2, STAGES * KINDS)
    squares = _SQUARES.dot(in_cells.astype(np.float32))
    squares += _DAMPING
    values = (_WEIGHT_OF_CELL / np.sqrt(squares)[_SQUARE_OF_CELL]).take(cells)
    return values if counts is None else values * counts, squares
