"""Excerpts to their features."""

import functools
import math
from collections.abc import Sequence
from itertools import pairwise, starmap

import msgspec
import numpy as np

from spamd.config.learning import FeatureSettings
from spamd.features.cells import CELLS, OTHER_KINDS, Kind, cells_of
from spamd.features.hints import Hints
from spamd.features.keys import first_places, sorted_keys
from spamd.features.origin import Origin, origin_of
from spamd.features.starter import starter_for
from spamd.features.tokens import Tokenizer, Tokens
from spamd.features.vector import Features, Floats, Indexes, Keys
from spamd.mail.excerpt import Excerpt

VERSION = "3"  # raise it with any change to what an excerpt gives, so that models are rebuilt
TOGETHER = 32  # more messages at once gain nothing, as their arrays outgrow the processor's cache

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
    Kind.LENGTH: 0.0,
}
TEXT_WEIGHT = 1.7
_DAMPING = 10.0  # keeps a kind with few features from giving each a large value

# From the features in each cell, _SQUARES gives the squared length of each kind outside the text, and then
# that of the text. With factors of single precision the sums are exact in double, so they do not depend on
# which messages are extracted together.
_SQUARES = np.array(
    [[kind is x for x in OTHER_KINDS] + [bool(block) * WEIGHTS[kind] ** 2] for block, kind in CELLS],
    np.float32,
).astype(float)
_SQUARE_OF_CELL = np.array([-1 if block else OTHER_KINDS.index(kind) for block, kind in CELLS])
_WEIGHT_OF_CELL = np.array([WEIGHTS[kind] * (TEXT_WEIGHT if block else 1) for block, kind in CELLS])
_FIRST_CELLS = np.arange(TOGETHER) * len(CELLS)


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
        return self._extract((excerpt,))[0]

    def extract_all(self, excerpts: Sequence[Excerpt]) -> list[Features]:
        """The same features as one at a time, for half the work."""
        found = []
        for start in range(0, len(excerpts), TOGETHER):
            found += self._extract(excerpts[start : start + TOGETHER])
        return found

    def _extract(self, excerpts: Sequence[Excerpt]) -> list[Features]:
        tokens, settings = self.tokenizer.tokenize(excerpts), self.settings
        keys, bounds = sorted_keys(tokens.runs)
        firsts = first_places(keys, bounds)
        keys, cuts = keys.take(firsts[:-1]), firsts.searchsorted(bounds)
        counts, bounds = np.diff(firsts).astype(np.float32) if settings.counts else None, cuts.tolist()
        if settings.normalise:
            values = _normalised(keys, counts, cuts)
        else:
            values = np.ones(len(keys), np.float32) if counts is None else counts.copy()
        if "length" in settings.groups:
            counts = _with_lengths(tokens, keys, values, counts)
        found = []
        for excerpt, own in zip(excerpts, starmap(slice, pairwise(bounds)), strict=True):
            found.append(
                Features(
                    keys[own],
                    values[own],
                    None if counts is None else counts[own],
                    self._hints.of(keys[own]) if self._hints else None,
                    self._starter.weights(keys[own]) if self._starter else None,
                    functools.partial(self._with_passage, excerpt) if self._guards_padding else None,
                    origin_of(excerpt, settings.hints) if "signs" in settings.groups else Origin(),
                )
            )
        return found

    def _with_passage(self, excerpt: Excerpt, start: int, end: int) -> Features:
        before = len(excerpt.subject.encode()) + 1 if excerpt.subject else 0
        passage = excerpt.text.encode()[max(0, start - before) : max(0, end - before)]
        return self.extract(msgspec.structs.replace(excerpt, text=passage.decode(errors="ignore")))


def _normalised(keys: Keys, counts: Floats | None, cuts: Indexes) -> Floats:
    messages = len(cuts) - 1
    cells = _FIRST_CELLS[:messages].repeat(cuts[1:] - cuts[:-1])
    cells += cells_of(keys)
    in_cells = np.bincount(cells, None if counts is None else counts**2, messages * len(CELLS))
    squares = in_cells.reshape(messages, -1).dot(_SQUARES)
    squares += _DAMPING
    values: Floats = (
        (_WEIGHT_OF_CELL / np.sqrt(squares).take(_SQUARE_OF_CELL, 1)).astype(np.float32).take(cells)
    )
    return values if counts is None else values * counts


def _with_lengths(tokens: Tokens, keys: Keys, values: Floats, counts: Floats | None) -> Floats:
    """Sets the value of each message's length, and returns counts in which lengths have none."""
    is_length = cells_of(keys) == CELLS.index((0, Kind.LENGTH))
    words = pairwise(tokens.first_words[-len(tokens.signs) - 1 :])
    values[is_length] = [math.log(max(1, end - start)) for start, end in words]
    return np.where(is_length, 0, np.float32(1) if counts is None else counts)
