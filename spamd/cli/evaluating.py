"""Runs what `spamd evaluate` was asked for, and prints the outcome."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import click

from spamd.cli.output import counted, print_json, print_table, printable, progress
from spamd.config.settings import Settings
from spamd.evaluate.corpus import labels_of
from spamd.evaluate.measures import Measures, measure
from spamd.evaluate.plot import Plot
from spamd.evaluate.regimes import IMPORTED, Regime
from spamd.evaluate.results import FILTER, Results, evaluate
from spamd.evaluate.sample import Sample
from spamd.evaluate.split import Split, run_splits
from spamd.failures import BadInput
from spamd.lesson import HAM, SPAM


def replay_corpus(
    corpus: Sequence[Sample],
    regime: Regime,
    settings: Settings,
    scores: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    labels, (_, scored) = labels_of(corpus), regime.divide(corpus)
    if labels[:2] != (HAM, SPAM):
        raise BadInput(
            f"a replay needs the labels ham and spam, and this corpus has {', '.join(labels)[:200]}. "
            "Say which is spam with --spam-label, or use --split"
        )
    if not scored:
        raise BadInput(
            f"the first {IMPORTED} of each label are imported, which leaves nothing to score. "
            "Use another --regime"
        )
    picture = Plot(plot) if plot else None
    if scores:
        scores.touch()  # a wrong path shows before the wait
    with progress("Replaying", len(scored)) as advance:
        results = evaluate(corpus, regime, settings, advance)
    if scores:
        scores.write_text(results.scores_file(), "utf-8")
    if picture:
        picture.draw(f"{counted(len(scored), 'message')}, regime {regime.name}", results.runs)
    _print_replay(results, regime, as_json)


def _print_replay(results: Results, regime: Regime, as_json: bool) -> None:
    measures = {name: measure(run) for name, run in results.runs.items()}
    totals = Counter(x.label for x in results.outcomes)
    pairs = Counter((x.label, x.verdict.label) for x in results.outcomes)
    labels = sorted({label for pair in pairs for label in pair})
    confusion = {truth: {given: pairs[truth, given] for given in labels} for truth in labels}
    if as_json:
        scorers = {name: asdict(x) for name, x in measures.items()}
        feedback = {"lessons": results.lessons, "reports": results.reports}
        print_json({"regime": regime.name, "scorers": scorers, "confusion": confusion} | feedback)
        return
    click.echo(f"Scored {_listed(totals)}, in regime {regime.name}.")
    click.echo(f"Lessons by source: {_listed(results.lessons) or 'none'}.")
    if any(results.reports.values()):
        click.echo(f"Reports: {_listed(results.reports)}.")
    click.echo()
    header = ("", "(1-ROCA)%", "FALSE POSITIVES", "MISSED", "COST", "CALIBRATION ERROR", "LOG LOSS")
    print_table(header, [(name, *_cells(x)) for name, x in measures.items()])
    if len(labels) > 2:
        click.echo(f"\nThe very label was right for {measures[FILTER].accuracy_percent:.2f}%:")
        print_table(("TRUE \\ GIVEN", *labels), [(truth, *row.values()) for truth, row in confusion.items()])


def _listed(counts: Mapping[str, int]) -> str:
    return printable(", ".join(f"{count:,} {name}" for name, count in sorted(counts.items()) if count))


def _cells(x: Measures) -> tuple[str, ...]:
    return (
        "-" if x.roca_error_percent is None else f"{x.roca_error_percent:.4f}",
        f"{x.false_positives:,} ({x.false_positives / (x.ham or 1):.2%})",
        f"{x.missed:,} ({x.missed / (x.spam or 1):.2%})",
        f"{x.cost:.1f}",
        f"{x.calibration_error_percent:.2f}%",
        f"{x.log_loss:.4f}",
    )


def split_corpus(corpus: Sequence[Sample], split: Split, settings: Settings, as_json: bool) -> None:
    size = split.training_size(len(corpus))
    with progress("Training", size * split.epochs * split.seeds, "lessons") as advance:
        accuracy = run_splits(corpus, split, settings, advance)
    labels = Counter(sample.label for sample in corpus)
    if as_json:
        sizes = {"labels": labels, "train": size, "test": len(corpus) - size, "epochs": split.epochs}
        print_json(sizes | {"accuracy_percent": asdict(accuracy)})
        return
    click.echo(
        f"Of {_listed(labels)}: trained on {size:,} for {counted(split.epochs, 'epoch')}, "
        f"tested on {len(corpus) - size:,}."
    )
    spread = "" if accuracy.deviation is None else f", standard deviation {accuracy.deviation:.1f}"
    each = " ".join(f"{x:.1f}" for x in accuracy.by_seed)
    click.echo(f"Accuracy {accuracy.mean:.1f}%{spread}, over {counted(split.seeds, 'split')}: {each}")
