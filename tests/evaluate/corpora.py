"""Small corpora, written as files."""

import json
import subprocess
import sys

from spamd.evaluate.sample import Sample
from spamd.mailboxes.stored import Stored
from tests.rigs import letters


def mixed(count):
    """(label, raw), every third one spam."""
    return [("ham", letters.ham(n)) if n % 3 else ("spam", letters.spam(n)) for n in range(count)]


def in_memory(labelled):
    return [Sample(label, Stored(str(n), content=raw)) for n, (label, raw) in enumerate(labelled)]


def write_indexed(folder, labelled):
    (folder / "data").mkdir(parents=True)
    for number, (_, raw) in enumerate(labelled):
        (folder / "data" / str(number)).write_bytes(raw)
    (folder / "index").write_text("".join(f"{label} data/{n}\n" for n, (label, _) in enumerate(labelled)))
    return folder


def spamd(*words):
    return subprocess.run([sys.executable, "-m", "spamd", *map(str, words)], capture_output=True, text=True)


def spamd_json(*words):
    done = spamd(*words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
