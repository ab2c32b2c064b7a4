"""What each group of features and each part of the model is worth.

    python -m bench.ablation CORPUS...

Scores each message and then learns it, once with the default settings and once without each part.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from spamd.config.learning import FeatureSettings, ModelSettings
from spamd.evaluate.corpus import read_corpus
from spamd.features.extract import Extractor
from spamd.mail.reader import read_excerpt
from tests.rigs.classroom import Classroom, heading, row


def variants() -> Iterator[tuple[str, FeatureSettings, ModelSettings]]:
    features, model = FeatureSettings(), ModelSettings()
    yield "nothing", features, model
    for group in features.groups:
        yield f"`{group}`", FeatureSettings(groups=tuple(x for x in features.groups if x != group)), model
    yield "`hints`", FeatureSettings(hints=False), model
    yield "`padding_guard`", FeatureSettings(padding_guard=False), model
    yield "`replay`", features, ModelSettings(replay=0)


def main(paths: list[Path]) -> None:
    corpora = [[(x.label, read_excerpt(x.raw())) for x in read_corpus(path)] for path in paths]
    heading("Left out", *(f"{path.name}: {name}" for path in paths for name in ("(1-ROCA)%", "cost")))
    for name, features, model in variants():
        extract, cells = Extractor(features).extract, []
        for corpus in corpora:
            found = Classroom(model).examine([(label, extract(x)) for label, x in corpus], learning=True)
            cells += f"{found.roca_error_percent:.3f}", f"{found.cost:.1f}"
        row(name, *cells)


if __name__ == "__main__":
    main([Path(x) for x in sys.argv[1:]] or sys.exit(__doc__))
