import math
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from spamd.cli import site
from spamd.cli.evaluating import replay_corpus, split_corpus
from spamd.cli.output import json_option, warn
from spamd.config.settings import Settings
from spamd.evaluate.corpus import read_corpus
from spamd.evaluate.regimes import Regime
from spamd.evaluate.split import Split
from spamd.mailboxes.passed_over import PassedOver

_FILE = click.Path(dir_okay=False, path_type=Path)
_OF_REPORTS = ("report_share", "wrong_share")
_OF_A_REPLAY = ("regime", "users", "scores", "plot", *_OF_REPORTS)
_OF_A_SPLIT = ("epochs", "seeds")


class _Share(click.FloatRange):
    name = "share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(share := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return share


@click.command(
    epilog="Example: spamd evaluate trec06c/full/index --regime reported --plot curves.png",
    context_settings={"show_default": True},
)
@click.argument("corpus", type=click.Path(path_type=Path))
@click.option(
    "--regime",
    type=click.Choice(["immediate", "reported", "cold"], case_sensitive=False),
    default="immediate",
    help="immediate: each label is taught once its message is scored. reported: 200 of each label are "
    "imported, then some mistakes are reported, a day late. cold: the same with no import.",
)
@click.option("--users", type=click.IntRange(1, 1000), default=1, help="Active users to deal the mail among.")
@click.option("--report-share", type=_Share(0, 1), default=0.5, help="Of the mistakes, those reported.")
@click.option("--wrong-share", type=_Share(0, 0.5), default=0.0, help="Of the reports, those that are wrong.")
@click.option("--scores", type=_FILE, help="Write POSITION LABEL VERDICT SCORE for each scored message.")
@click.option("--plot", type=_FILE, help="Draw ROC and learning curves, as .png, .svg or .pdf.")
@click.option(
    "--split",
    type=_Share(0, 1, min_open=True, max_open=True),
    help="No replay: train on this share, such as 0.8, and test on the rest.",
)
@click.option("--epochs", type=click.IntRange(1, 1000), default=1, help="Passes over the training part.")
@click.option("--seeds", type=click.IntRange(1, 1000), default=5, help="Random splits to average.")
@click.option("--columns", nargs=2, metavar="LABEL TEXT", help="The names of these columns in a CSV file.")
@click.option("--spam-label", default="", metavar="LABEL", help="This label is spam, and all others are ham.")
@json_option
def command(corpus: Path, split: float | None, as_json: bool, **given: Any) -> None:
    """Measure the filter on labelled mail, without touching the site's database.

    CORPUS is a TREC-style index or its folder, a folder with a subfolder or an mbox for each label,
    a mail root, or a CSV file of labels and texts. Settings are the defaults, unless --config names some.
    """
    if split is not None:
        _refuse(_OF_A_REPLAY, "does not go with --split")
    else:
        _refuse(_OF_A_SPLIT, "needs --split")
        _refuse(_OF_REPORTS if given["regime"] == "immediate" else (), "needs --regime reported or cold")

    settings = site.settings() if site.config_path() else Settings()
    passed = PassedOver()
    try:
        samples = read_corpus(corpus, given["columns"], given["spam_label"], passed)
    finally:
        warn(*passed.sentences())
    if split is not None:
        split_corpus(samples, Split(split, given["epochs"], given["seeds"]), settings, as_json)
    else:
        regime = Regime(given["regime"], given["report_share"], given["wrong_share"], given["users"])
        replay_corpus(samples, regime, settings, given["scores"], given["plot"], as_json)


def _refuse(options: tuple[str, ...], why: str) -> None:
    """An option that was silently ignored would have its user misread the figures."""
    for name in options:
        if click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} {why}.")
