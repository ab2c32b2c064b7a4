"""A feature's key: 24 bits of hash, then 4 for its stage in the text, then 4 for its kind.

Sorting keys thus brings repeats together with the earliest first, in the order of the model's table.
"""

import numpy as np

from spamd.features.tokens import Kind, Run
from spamd.features.vector import STAGE_ENDS, Keys

HASH_MASK = np.uint32(0xFFFFFF00)
KINDS = STAGES = 16

_MIX = np.uint32(0x9E3779B1)
_MARKS = [(kind * 0x3243F6A9 & 0xFFFFFF00) | kind for kind in Kind]  # a salt for the hash, and the kind
_LAST_TEXT_KIND = Kind.GRAM
_STAGE_AT = (KINDS * (1 + np.searchsorted(STAGE_ENDS, np.arange(STAGE_ENDS[-1] + 1), "right"))).astype(
    np.uint32
)


def keys_of(runs: list[Run], text_at: int = 0) -> Keys:
    """One for each token, in order. The text's runs come first, and its stages begin at `text_at`."""
    hashes = [run.hashes for run in runs]
    keys = np.concatenate(hashes)
    keys *= _MIX
    keys &= HASH_MASK
    keys ^= np.array([_MARKS[run.kind] for run in runs], np.uint32).repeat(list(map(len, hashes)))
    if staged := [_stages(run, text_at) for run in runs if run.kind <= _LAST_TEXT_KIND]:
        stages = np.concatenate(staged)
        keys[: len(stages)] |= stages
    return keys


def _stages(run: Run, text_at: int) -> Keys:
    size = len(run.hashes)
    if run.starts is None and size <= len(_STAGE_AT):
        return _STAGE_AT[:size]
    return _STAGE_AT.take(np.arange(size) if run.starts is None else run.starts - text_at, mode="clip")
