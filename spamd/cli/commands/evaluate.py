from pathlib import Path

import click

from spamd.cli import site
from spamd.cli.output import json_option, print_json, print_table, progress


@click.command(epilog="Example: spamd evaluate trec07p/full/index --regime reported")
@click.argument("corpus", type=click.Path(path_type=Path))
@click.option("--regime", type=click.Choice(["immediate", "reported", "cold"]), default="immediate")
@click.option("--scores", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--report-share", type=click.FloatRange(0, 1), default=0.5)
@click.option("--wrong-share", type=click.FloatRange(0, 0.5), default=0.0)
@json_option
def command(
    corpus: Path, regime: str, scores: Path | None, report_share: float, wrong_share: float, as_json: bool
) -> None:
    """Measure the filter on labelled mail. The site's database is never touched."""
    from dataclasses import asdict

    from spamd.config.settings import Settings
    from spamd.evaluate.corpus import read_corpus
    from spamd.evaluate.measures import measure
    from spamd.evaluate.regimes import Regime
    from spamd.evaluate.results import evaluate

    settings = site.settings() if site.config_path() else Settings()
    samples = read_corpus(corpus)
    with progress("Replaying", len(samples)) as advance:
        results = evaluate(samples, Regime(regime, report_share, wrong_share), settings, advance)
    if scores:
        scores.write_text(results.scores_file())
    measures = {name: asdict(measure(run)) for name, run in results.runs.items()}
    if as_json:
        print_json({"scorers": measures, "lessons": results.lessons, "reports": results.reports})
    else:
        rows = [(name, *(round(v or 0, 4) for v in x.values())) for name, x in measures.items()]
        print_table(("", *measures["filter"]), rows)
        print(results.lessons, results.reports)
