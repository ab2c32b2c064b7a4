"""The entry point. It sets up the process before anything large is imported."""

import gc
import os
import sys


def main() -> None:
    # Our vectors are short: a pool of BLAS threads only burns time, and does not survive a fork.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # imports make many objects and no garbage, and the default sweeps them often
    from spamd.cli.root import run

    code = run()
    gc.freeze()  # or the interpreter would sweep every module on its way out
    sys.exit(code)
