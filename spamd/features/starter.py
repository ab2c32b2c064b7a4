"""What the wording of public mail says about spam, before a site has any lesson. `starter/` builds it."""

import functools
import hashlib
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from spamd.config.learning import FeatureSettings
from spamd.config.settings import Settings
from spamd.failures import BadSettings
from spamd.features.cells import BLOCK_BYTES, CELLS, Kind
from spamd.features.vector import Features, Floats, Indexes, Keys, joined

BUILT_IN = Path(__file__).with_name("starter.npz")
TEXT_FEATURES = FeatureSettings(groups=("words", "bigrams", "grams"), hints=False)  # what it is learned from
TABLE_BITS = 22
# The share of a text's words that the starter has met in good mail. Between these it gains its voice.
FOREIGN, NATIVE = 0.45, 0.7
BIAS = 1.5  # log-odds for spam, since new spam shares less of its wording with old spam than good mail does
FEW = 4  # words, with which a text gets half of that
SHORT = 15  # words that are added to a text's number, so that a few do not speak as loudly as many

_GRAM_BLOCKS = TEXT_FEATURES.gram_span // BLOCK_BYTES + 1  # the first one may be short
_IS_READ = np.array(
    [block and (kind is not Kind.GRAM or block <= _GRAM_BLOCKS) for block, kind in CELLS], bool
)
IS_WORD = np.array([kind is Kind.WORD for _, kind in CELLS])


def loudness(words: int) -> float:
    """What the weights are multiplied by in a text with so many different words."""
    return 1 / math.sqrt(words + SHORT)


def rows_of(keys: Keys) -> Keys:
    return keys >> np.uint32(32 - TABLE_BITS)


class Starter:
    """Weights by hash, and the features of typical good mail. It holds no text.

    A hash has one byte: seven bits of weight, and one for whether good mail had that word.
    """

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._arrays = {name: arrays[name] for name in ("table", "unit", "keys", "values", "ends")}
        self._table = self._arrays["table"].view(np.uint8).reshape(1 << TABLE_BITS)
        steps = np.arange(256, dtype=np.uint8).view(np.int8) >> 1
        self._weights = (self._arrays["unit"] * steps.astype(float) ** 3).astype(np.float32)

    @staticmethod
    def of(
        weights: NDArray[np.float64], is_good_word: NDArray[np.bool_], typical: list[Features]
    ) -> "Starter":
        """Steps are cubed, since most weights are tiny and a few are large."""
        unit, whole = np.abs(weights).max() / 63**3, joined(typical)
        table = np.rint(np.cbrt(weights / unit)).astype(np.int8) << 1 | is_good_word
        ends = np.cumsum([len(x.keys) for x in typical])
        values = whole.values.astype(np.float16)
        return Starter({"table": table, "unit": unit, "keys": whole.keys, "values": values, "ends": ends})

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **self._arrays)

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(b"".join(x.tobytes() for x in self._arrays.values())).hexdigest()

    @functools.cached_property
    def typical_good_mail(self) -> list[Features]:
        keys, values = (
            np.split(self._arrays[name], self._arrays["ends"][:-1]) for name in ("keys", "values")
        )
        return [Features(x, y.astype(np.float32)) for x, y in zip(keys, values, strict=True)]

    def terms(self, keys: Keys, cells: Indexes) -> tuple[Floats, float]:
        """Each key's log-odds for spam, and the bias. All are 0 in an unknown language."""
        codes = self._table.take(rows_of(keys))
        codes *= _IS_READ.take(cells)
        words = codes[IS_WORD.take(cells)]
        known = int(np.count_nonzero(words & 1)) / max(1, len(words))
        voice = min(1.0, max(0.0, (known - FOREIGN) / (NATIVE - FOREIGN)))
        terms: Floats = self._weights.take(codes)
        terms *= voice * loudness(len(words))
        return terms, voice * BIAS * len(words) / (len(words) + FEW)


def starter_for(settings: FeatureSettings) -> Starter | None:
    """None also where the settings turn text into other features than those that the starter knows."""
    text_groups = tuple(group for group in TEXT_FEATURES.groups if group in settings.groups)
    of_text = msgspec.structs.replace(
        settings,
        groups=text_groups or settings.groups,
        gram_span=min(settings.gram_span, TEXT_FEATURES.gram_span),
        hints=False,
        starter=None,
        padding_guard=True,
    )
    return _load(Path(settings.starter or BUILT_IN)) if settings.hints and of_text == TEXT_FEATURES else None


def has_starter(settings: Settings) -> bool:
    """Whether one takes part in the verdicts. Naive Bayes or logistic regression alone does without."""
    return settings.model.use == "blend" and starter_for(settings.features) is not None


@functools.cache
def _load(path: Path) -> Starter:
    try:
        with np.load(path) as saved:
            return Starter(saved)
    except Exception as error:  # numpy passes on whatever zipfile, zlib or its own parser raises
        raise BadSettings(f"features.starter: {path} is no starter that can be read: {error}") from error
