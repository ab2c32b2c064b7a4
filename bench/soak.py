"""The long form of the crash test: kills the daemon under load, and counts what is lost.

python -m bench.soak [KILLS]     (as root)
"""

import sys
import tempfile
from pathlib import Path

from tests.rigs.soak import soak

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, value in soak(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 200).items():
            print(f"{name}: {value}")
