"""A feature's key: 24 bits of hash, then 4 for its stage in the text, then 4 for its kind.

Sorting keys thus brings repeats together with the earliest first, in the order of the model's table.
"""

import numpy as np

from spamd.features.tokens import Kind, Run
from spamd.features.vector import Keys

HASH_MASK = np.uint32(0xFFFFFF00)
KINDS = STAGES = 16
STAGE_ENDS = (48, 77, 123, 197, 315, 503, 805, 1288, 2062, 3299)  # of stages 1, 2, ..., in bytes

_MIX = np.uint32(0x9E3779B1)
_SALTS = np.arange(KINDS, dtype=np.uint32) * np.uint32(0x3243F6A9)
_STAGE_AT = (KINDS * (1 + np.searchsorted(STAGE_ENDS, np.arange(STAGE_ENDS[-1] + 1), "right"))).astype(
    np.uint32
)


def keys_of(runs: list[Run], text_at: int = 0) -> Keys:
    """One for each token, in order. `text_at` is where the stages begin."""
    kinds = np.array([run.kind for run in runs], np.uint32)
    sizes = [len(run.hashes) for run in runs]
    keys = np.concatenate([run.hashes for run in runs])
    keys += _SALTS.take(kinds).repeat(sizes)
    keys *= _MIX
    keys &= HASH_MASK
    keys |= kinds.repeat(sizes)
    start = 0
    for run, size in zip(runs, sizes, strict=True):
        if run.kind <= Kind.GRAM:
            keys[start : start + size] |= _stages(run, text_at)
        start += size
    return keys


def _stages(run: Run, text_at: int) -> Keys:
    size = len(run.hashes)
    if run.starts is None and size <= len(_STAGE_AT):
        return _STAGE_AT[:size]
    return _STAGE_AT.take(np.arange(size) if run.starts is None else run.starts - text_at, mode="clip")
