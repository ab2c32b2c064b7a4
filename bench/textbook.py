"""The blog-gender table: python -m bench.textbook blog-gender.csv [--seeds N]"""

import time
from pathlib import Path

import click

from spamd.cli.output import print_table, progress
from spamd.config.load import load_settings
from spamd.evaluate.corpus import read_corpus
from spamd.evaluate.split import Split, run_splits

CONFIGS = Path(__file__).resolve().parents[1] / "config/textbook"
PUBLISHED = {  # the configuration, with its epochs and the accuracy in the course text
    "bayes-words": (1, 65.1),
    "bayes-bigrams": (1, 66.5),
    "logistic-words": (30, 66.7),
    "logistic-bigrams": (30, 69.3),
}


@click.command()
@click.argument("posts", type=click.Path(exists=True, path_type=Path))
@click.option("--seeds", type=click.IntRange(2), default=10, show_default=True)
def main(posts: Path, seeds: int) -> None:
    """Trains each textbook model on 80% of the posts, and tests it on the rest."""
    corpus, rows = read_corpus(posts), []
    for name, (epochs, published) in PUBLISHED.items():
        split, started = Split(0.8, epochs, seeds), time.process_time()
        with progress(name, split.training_size(len(corpus)) * epochs * seeds, "lessons") as advance:
            found = run_splits(corpus, split, load_settings(CONFIGS / f"{name}.yaml"), advance)
        figures = (found.mean, found.deviation, min(found.by_seed), max(found.by_seed))
        rows.append((name, published, *(f"{x:.1f}" for x in (*figures, time.process_time() - started))))
    print_table(("MODEL", "PUBLISHED", "MEAN", "DEVIATION", "LOWEST", "HIGHEST", "CPU SECONDS"), rows)


if __name__ == "__main__":
    main()
