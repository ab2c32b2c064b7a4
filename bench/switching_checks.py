"""Whether turning the checks of senders on or off harms a site that was trained without or with them.

    python -m bench.switching_checks CORPUS

CORPUS is a folder with an `index`. Its first third is imported, the rest comes live with every mistake
reported, and the last third is counted. The checks are simulated, and spam passes them as often as ham.
So they can bring no gain here, and any loss is theirs.
"""

import argparse
import tempfile
from pathlib import Path

from tests.rigs.senders import mistakes_after_import

SITES = {
    "never checked": (False, False),
    "on after the import": (True, True),
    "on for the last third": (False, True),
    "off for the last third": (True, False),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    lines = (line.split(" ", 1) for line in (corpus / "index").read_text().splitlines())
    mail = [(label, (corpus / path).read_bytes()) for label, path in lines]
    for name, checks in SITES.items():
        with tempfile.TemporaryDirectory() as folder:
            tagged, missed = mistakes_after_import(folder, mail, checks)
        print(f"{name}: {tagged} ham tagged and {missed} spam missed, of {len(mail) // 3} messages")


if __name__ == "__main__":
    main()
