"""The entry point. It sets up the process before anything large is imported."""

import atexit
import gc
import os
import sys

_REUSED_BYTES = 4 << 20


def main() -> None:
    # Our vectors are short: a pool of BLAS threads only burns time, and does not survive a fork.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(500_000)  # imports make many objects and no garbage, and the default sweeps them often
    # Once glibc has seen a block of some size freed, it reuses smaller ones rather than map fresh pages
    # for each: see M_MMAP_THRESHOLD in mallopt(3).
    bytes(_REUSED_BYTES)
    ending: list[int] = []
    atexit.register(_leave, ending)  # registered first, so it runs last
    from spamd.cli.root import run

    ending.append(run() or os.EX_OK)
    sys.exit(ending[0])


def _leave(ending: list[int]) -> None:
    """After a command that ran to its end, spares the interpreter taking every module apart."""
    if ending:
        sys.stdout.flush()
        os._exit(ending[0])
