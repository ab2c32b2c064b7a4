"""An excerpt to runs of hashed tokens, each with the place that it came from."""

import functools
import string
import zlib
from collections.abc import Callable
from itertools import accumulate

import msgspec
import numpy as np

from spamd.config.learning import FeatureSettings
from spamd.features.cells import Kind
from spamd.features.hashing import Splitter, grams, paired
from spamd.features.signs import signs_of
from spamd.features.vector import Indexes, Keys
from spamd.mail.excerpt import Excerpt

MARKUP_SPAN = 1500
LINK_SPAN = 80
GAP = b"\n\n\n"  # room for the rest of a character that was cut short
SECTIONS = {"headers": Kind.HEADER_WORD, "links": Kind.LINK_WORD, "markup": Kind.MARKUP_WORD}

_MARKERS = np.array([0x3C733E00, 0x3C2F733E], np.uint32)  # of a text's start and end


class TokenRun(msgspec.Struct, frozen=True, eq=False, gc=False):
    """The tokens of one kind."""

    kind: Kind
    hashes: Keys
    places: Indexes | None = None  # of words and bigrams: where in the text the last word starts


class Tokens(msgspec.Struct, frozen=True, eq=False, gc=False):
    data: bytes  # the subject with the text, and then the SECTIONS
    ends: list[int]  # of each of those pieces
    starts: Indexes  # of each word
    words_before: list[int]  # each of the ends
    signs: list[str]
    runs: list[TokenRun]


class Tokenizer:
    def __init__(self, settings: FeatureSettings) -> None:
        self.splitter = Splitter(string.punctuation) if settings.punctuation else Splitter()
        self._settings = settings
        self._groups = frozenset(settings.groups)
        self._sections = [(n, SECTIONS[group]) for n, group in enumerate(SECTIONS) if group in self._groups]
        self._stop_words = self.splitter.split(" ".join(settings.stop_words).encode())[0]
        self._stem = _stemmer(settings.stemmer) if settings.stemmer else None

    def tokenize(self, excerpt: Excerpt) -> Tokens:
        groups, settings, pieces = self._groups, self._settings, _pieces(excerpt)
        data, ends = b"".join(pieces), [*accumulate(map(len, pieces))]
        hashes, starts = self.splitter.split(data)
        cuts = starts.searchsorted(ends).tolist()

        text = pieces[0]
        runs = self._of_words(text, hashes[: cuts[0]], starts[: cuts[0]])
        if "grams" in groups:
            opening = text[: min(settings.gram_span, len(text) - 1)]
            runs.append(TokenRun(Kind.GRAM, grams(opening, settings.gram_length)))
        for section, kind in self._sections:
            if cuts[section] < cuts[section + 1]:
                runs.append(TokenRun(kind, hashes[cuts[section] : cuts[section + 1]]))
        signs = signs_of(excerpt) if "signs" in groups else []
        runs.append(TokenRun(Kind.SIGN, hash_signs(signs)))
        if "length" in groups:
            runs.append(TokenRun(Kind.LENGTH, _MARKERS[:1]))
        return Tokens(data, ends, starts, cuts, signs, runs)

    def _of_words(self, text: bytes, hashes: Keys, starts: Indexes) -> list[TokenRun]:
        settings, runs = self._settings, []
        if settings.stop_words:
            kept = ~np.isin(hashes, self._stop_words)
            hashes, starts = hashes[kept], starts[kept]
        if self._stem:
            stems = [self._stem(self.splitter.word_at(text, start)) for start in starts.tolist()]
            hashes = np.array(stems, np.uint32)
        if "words" in self._groups:
            runs.append(TokenRun(Kind.WORD, hashes, starts))
        if "bigrams" in self._groups:
            if settings.boundaries:
                hashes = np.concatenate((_MARKERS[:1], hashes, _MARKERS[1:]))
                starts = np.concatenate(([0], starts, [len(text) - 1]))
            runs.append(TokenRun(Kind.BIGRAM, paired(hashes[:-1], hashes[1:]), starts[1:]))
        return runs


def _pieces(excerpt: Excerpt) -> tuple[bytes, bytes, bytes, bytes]:
    """Each ends in a gap, so that no word runs on into the next."""
    links = "".join([link[:LINK_SPAN] + "\n" for link in excerpt.links]) if excerpt.links else ""
    text = f"{excerpt.subject}\n{excerpt.text}\n" if excerpt.subject else excerpt.text + "\n"
    return text.encode(), excerpt.headers + GAP, links.encode(), excerpt.markup[:MARKUP_SPAN] + GAP


def hash_signs(signs: list[str]) -> Keys:
    return np.fromiter(map(zlib.crc32, map(str.encode, signs)), np.uint32, len(signs))


def _stemmer(language: str) -> Callable[[bytes], int]:
    import snowballstemmer

    @functools.lru_cache(50_000)
    def hash_of_stem(word: bytes) -> int:
        # A stemmer keeps state while it works, so threads cannot share one.
        stem = snowballstemmer.stemmer(language).stemWord(word[:40].decode(errors="ignore").lower())
        return zlib.crc32(stem.encode())

    return hash_of_stem
