"""An excerpt to its features."""

import math

import numpy as np

from spamd.config.learning import FeatureSettings
from spamd.features.hints import Hints
from spamd.features.keys import HASH_MASK, KINDS, STAGE_ENDS, STAGES, keys_of
from spamd.features.tokens import Kind, Tokenizer
from spamd.features.vector import Features, Floats, Keys, Opening
from spamd.mail.excerpt import Excerpt

VERSION = "1"  # raise it with any change to what an excerpt gives, so that models are rebuilt

# The text's kinds are scaled together, to a length of TEXT_WEIGHT. Each other kind is scaled to its weight.
WEIGHTS = {
    Kind.WORD: 1.0,
    Kind.BIGRAM: 0.4,
    Kind.GRAM: 0.4,
    Kind.SUBJECT_WORD: 0.3,
    Kind.HEADER_WORD: 0.6,
    Kind.HEADER_ORDER: 0.3,
    Kind.HEADER_SHAPE: 0.7,
    Kind.MARKUP: 0.3,
    Kind.LINK_WORD: 0.5,
    Kind.SIGN: 0.5,
}
TEXT_WEIGHT = 1.7
MIN_PADDING = 1000  # bytes after an opening
_DAMPING = 10  # keeps a kind with few features from giving each a large value
_TEXT_KINDS = Kind.GRAM + 1
_WEIGHTS = np.array([WEIGHTS.get(Kind(x), 0) if x < len(Kind) else 0 for x in range(KINDS)], np.float32)


class Extractor:
    def __init__(self, settings: FeatureSettings) -> None:
        self.version = VERSION
        self.settings = settings
        self.tokenizer = Tokenizer(settings)
        self._hints = Hints(self.tokenizer.splitter) if settings.hints else None

    def extract(self, excerpt: Excerpt) -> Features:
        tokens, settings = self.tokenizer.tokenize(excerpt), self.settings
        keys, counts = _distinct(keys_of(tokens.runs, tokens.subject_at), settings.counts)
        cells = keys.astype(np.uint8)  # stage and kind
        openings: tuple[Opening, ...] = ()
        if settings.normalise:
            values, text_squares = _normalised(cells.astype(np.intp), counts)
            if settings.padding_guard:
                openings = _openings(text_squares, len(tokens.data) - tokens.subject_at)
        else:
            values = np.ones(len(keys), np.float32) if counts is None else counts.copy()
        if "length" in settings.groups:
            is_length = cells == Kind.LENGTH
            values[is_length] = math.log(max(1, tokens.word_count))
            counts = np.where(is_length, 0, np.float32(1) if counts is None else counts)
        hints = self._hints.find(keys) if self._hints else ()
        return Features(keys, values, counts, hints, cells // KINDS if openings else None, openings)


def _distinct(keys: Keys, counted: bool) -> tuple[Keys, Floats | None]:
    keys.sort()
    is_first = np.ones(len(keys), bool)
    hashes = keys & HASH_MASK
    np.not_equal(hashes[1:], hashes[:-1], out=is_first[1:])
    firsts = is_first.nonzero()[0]
    return keys.take(firsts), np.diff(firsts, append=len(keys)).astype(np.float32) if counted else None


def _normalised(cells: np.ndarray, counts: Floats | None) -> tuple[Floats, list[float]]:
    """The values, and the squared length of the text's features up to each stage, before scaling."""
    squares = np.bincount(cells, None if counts is None else counts**2, STAGES * KINDS).reshape(STAGES, KINDS)
    text_squares = ((squares[:, :_TEXT_KINDS] @ _WEIGHTS[:_TEXT_KINDS] ** 2).cumsum() + _DAMPING).tolist()
    scales = np.empty((STAGES, KINDS), np.float32)
    scales[0] = _WEIGHTS / np.sqrt(squares[0] + _DAMPING)
    scales[1:] = _WEIGHTS * (TEXT_WEIGHT / math.sqrt(text_squares[-1]))
    values = scales.take(cells)
    return values if counts is None else values * counts, text_squares


def _openings(text_squares: list[float], size: int) -> tuple[Opening, ...]:
    ends = [(stage, end) for stage, end in enumerate(STAGE_ENDS, 1) if size - end >= MIN_PADDING]
    return tuple([Opening(x, math.sqrt(text_squares[-1] / text_squares[x]), size - end) for x, end in ends])
