"""Excerpts to runs of hashed tokens, each with the place that it came from.

A call into numpy costs about as much as its work on one message, so messages are tokenized together.
"""

import functools
import string
import zlib
from collections.abc import Callable, Sequence
from itertools import accumulate, chain

import msgspec
import numpy as np

from spamd.config.learning import FeatureSettings
from spamd.features.cells import Kind
from spamd.features.hashing import Splitter, grams, paired
from spamd.features.signs import signs_of
from spamd.features.vector import Indexes, Keys
from spamd.mail.excerpt import Excerpt

HEADER_SHAPE_SPAN = 1300
SHAPE_LENGTH = 8
MARKUP_SPAN = 1500
LINK_SPAN = 80
GAP = b"\n\n\n"  # room for the rest of a character that was cut short
SECTIONS = {
    "headers": Kind.HEADER_WORD,
    "links": Kind.LINK_WORD,
    "markup": Kind.MARKUP_WORD,
}  # before the text

_SHAPES = bytes.maketrans(
    (string.ascii_lowercase + string.ascii_uppercase + string.digits).encode(),
    b"a" * 26 + b"A" * 26 + b"0" * 10,
)
_MARKERS = np.array([0x3C733E00, 0x3C2F733E], np.uint32)  # of a text's start and end


class TokenRun(msgspec.Struct, frozen=True, eq=False, gc=False):
    """The tokens of one kind, message after message."""

    kind: Kind
    hashes: Keys
    bounds: Sequence[int] = ()  # where each message's tokens begin, and the last one's end
    overhang: int = 0  # tokens at each end that reach into the next message, and so do not count
    places: Indexes | None = None  # of words and bigrams: where in its text the last word starts


class Tokens(msgspec.Struct, frozen=True, eq=False, gc=False):
    data: bytes  # a line feed; then all headers, all links, all markup, and all subjects with their texts
    edges: list[int]  # where each of those pieces begins, and the last ends
    starts: Indexes  # of each word
    first_words: list[int]  # for each edge
    signs: list[list[str]]
    runs: list[TokenRun]


class Tokenizer:
    def __init__(self, settings: FeatureSettings) -> None:
        self.splitter = Splitter(string.punctuation) if settings.punctuation else Splitter()
        self._settings = settings
        self._groups = frozenset(settings.groups)
        self._sections = [(n, SECTIONS[group]) for n, group in enumerate(SECTIONS) if group in self._groups]
        self._stop_words = self.splitter.split(" ".join(("", *settings.stop_words, "")).encode())[0]
        self._stem = _stemmer(settings.stemmer) if settings.stemmer else None

    def tokenize(self, excerpts: Sequence[Excerpt]) -> Tokens:
        count, groups = len(excerpts), self._groups
        pieces = list(chain.from_iterable(zip(*map(_pieces, excerpts), strict=True)))
        data, edges = b"".join([b"\n", *pieces]), list(accumulate(map(len, pieces), initial=1))
        hashes, starts = self.splitter.split(data)
        cuts = starts.searchsorted(edges).tolist()

        title = cuts[-count - 1]
        runs = self._of_words(data, edges[-count - 1 :], hashes[title:], starts[title:])
        if "grams" in groups:
            span, length = self._settings.gram_span, self._settings.gram_length
            texts = [text[: min(span, len(text) - 1)] for text in pieces[-count:]]
            runs.append(_run_of_grams(Kind.GRAM, texts, length))
        for section, kind in self._sections:
            own = cuts[section * count : (section + 1) * count + 1]
            if (first := own[0]) < own[-1]:
                runs.append(TokenRun(kind, hashes[first : own[-1]], [cut - first for cut in own]))
        if "headers" in groups:
            shapes = [x.headers[:HEADER_SHAPE_SPAN].translate(_SHAPES) for x in excerpts]
            runs.append(_run_of_grams(Kind.HEADER_SHAPE, shapes, SHAPE_LENGTH))
        signs = list(map(signs_of, excerpts)) if "signs" in groups else [[]] * count
        runs.append(TokenRun(Kind.SIGN, hash_signs(list(chain.from_iterable(signs))), _bounds(signs)))
        if "length" in groups:
            runs.append(TokenRun(Kind.LENGTH, _MARKERS[:1].repeat(count), range(count + 1)))
        return Tokens(data, edges, starts, cuts, signs, runs)

    def _of_words(self, data: bytes, edges: list[int], hashes: Keys, starts: Indexes) -> list[TokenRun]:
        """From the words of the texts, which lie between these edges."""
        settings, runs = self._settings, []
        if settings.stop_words:
            kept = ~np.isin(hashes, self._stop_words)
            hashes, starts = hashes[kept], starts[kept]
        if self._stem:
            stems = [self._stem(self.splitter.word_at(data, start)) for start in starts.tolist()]
            hashes = np.array(stems, np.uint32)
        origins = np.array(edges)
        cuts = starts.searchsorted(origins)
        places, bounds = starts - origins[:-1].repeat(cuts[1:] - cuts[:-1]), cuts.tolist()
        if "words" in self._groups:
            runs.append(TokenRun(Kind.WORD, hashes, bounds, 0, places))
        if "bigrams" in self._groups:
            if settings.boundaries:
                ends = cuts.repeat(2)[1:-1]
                hashes = np.insert(hashes, ends, np.resize(_MARKERS, len(ends)))
                places = np.insert(places, ends, np.diff(origins).repeat(2) - 1)
                bounds = [bound + 2 * number for number, bound in enumerate(bounds)]
            runs.append(TokenRun(Kind.BIGRAM, paired(hashes[:-1], hashes[1:]), bounds, 1, places[1:]))
        return runs


def _pieces(excerpt: Excerpt) -> tuple[bytes, bytes, bytes, bytes]:
    """Each ends in a gap, so that no word runs on into the next."""
    links = "".join([link[:LINK_SPAN] + "\n" for link in excerpt.links]) if excerpt.links else ""
    text = f"{excerpt.subject}\n{excerpt.text}\n" if excerpt.subject else excerpt.text + "\n"
    return excerpt.headers + GAP, links.encode(), excerpt.markup[:MARKUP_SPAN] + GAP, text.encode()


def _bounds(pieces: Sequence[Sequence[object]]) -> list[int]:
    return list(accumulate(map(len, pieces), initial=0))


def _run_of_grams(kind: Kind, pieces: list[bytes], length: int) -> TokenRun:
    return TokenRun(kind, grams(b"".join(pieces), length), _bounds(pieces), length - 1)


def hash_signs(signs: list[str]) -> Keys:
    return np.array(list(map(zlib.crc32, map(str.encode, signs))), np.uint32)


def _stemmer(language: str) -> Callable[[bytes], int]:
    import snowballstemmer

    @functools.lru_cache(50_000)
    def hash_of_stem(word: bytes) -> int:
        # A stemmer keeps state while it works, so threads cannot share one.
        stem = snowballstemmer.stemmer(language).stemWord(word[:40].decode(errors="ignore").lower())
        return zlib.crc32(stem.encode())

    return hash_of_stem
