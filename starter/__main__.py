"""Builds the starter. README.md in this folder credits its sources."""

import argparse
from collections import Counter
from pathlib import Path

from spamd.features.starter import BUILT_IN
from starter import corpora, packages, sources
from starter.train import train

parser = argparse.ArgumentParser("python -m starter", description=__doc__)
parser.add_argument("corpora", type=Path, help="the folder of the packed corpora")
parser.add_argument("--output", type=Path, default=BUILT_IN)
parser.add_argument("--cache", type=Path, default=sources.CACHE, help="where packages are downloaded to")
parts = [*corpora.PARTS, *(x.name for x in packages.PACKAGES)]
parser.add_argument("--without", nargs="*", default=[], choices=parts, help="what you will measure on")
options = parser.parse_args()

letters = sources.letters(options.corpora, options.cache, options.without)
train(letters).save(options.output)
for source, count in Counter(x.source.partition("/")[0] for x in letters).items():
    print(f"{count:7,} from {source}")
print(f"Wrote {options.output}. {Path(__file__).with_name('README.md')} credits these sources.")
