"""The entry point. It sets up the process before numpy is imported."""

import gc
import os
import sys

from spamd.cli.root import run


def main() -> None:
    # Our vectors are short: a pool of BLAS threads only burns time, and does not survive a fork.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # At the default threshold, the collector goes through the imported modules again and again.
    gc.set_threshold(10_000)
    status = run()
    gc.freeze()  # spares a last collection at exit
    sys.exit(status)
