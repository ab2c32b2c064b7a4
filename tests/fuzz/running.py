"""Runs the target that the command line names, from its seeds."""

import sys
import tempfile
from pathlib import Path

import atheris


def fuzz(seeds, longest=6000):
    """`seeds` maps each target to its first inputs."""
    target = {each.__name__: each for each in seeds}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(seeds[target]):
            Path(folder, str(number)).write_bytes(seed)
        atheris.Setup([sys.argv[0], folder, "-timeout=5", f"-max_len={longest}", *sys.argv[2:]], target)
        atheris.Fuzz()
