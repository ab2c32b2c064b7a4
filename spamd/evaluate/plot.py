"""ROC and learning curves, as a picture. Needs matplotlib."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from spamd.evaluate.measures import Run, measure, roca_error
from spamd.failures import BadInput, Failure

_POINTS = 60
_STYLES: dict[str, dict[str, Any]] = {
    "filter": {"color": "black", "linewidth": 2.2},
    "blend": {"color": "#0072b2", "linestyle": "--"},
    "bayes": {"color": "#e69f00", "linestyle": "-."},
    "logistic": {"color": "#009e73", "linestyle": ":"},
}


class Plot:
    """Made before a replay, so that what would keep it from being drawn shows at once."""

    def __init__(self, path: Path) -> None:
        try:
            from matplotlib.figure import Figure
        except ImportError:
            raise Failure('--plot needs matplotlib: install spamd with the "plot" extra') from None
        if path.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise BadInput(f"{path}: the name of a plot ends in .png, .svg or .pdf")
        path.touch()
        self._path = path
        self.figure = Figure(figsize=(11, 4.8), dpi=120, layout="constrained")

    def draw(self, title: str, runs: Mapping[str, Run]) -> None:
        roc, learning = self.figure.subplots(1, 2)
        for name, run in runs.items():
            _draw_roc(roc, name, run)
            _draw_learning(learning, name, run)
        roc.set(title="ROC (a dot marks the threshold)", xlabel="Ham tagged (%)", ylabel="Spam missed (%)")
        roc.set_xscale("symlog", linthresh=0.1, linscale=0.5)
        roc.set_yscale("symlog", linthresh=0.1, linscale=0.5)
        roc.set(xlim=(0, 100), ylim=(0, 100))
        learning.set(title="Learning curve", xlabel="Messages scored", ylabel="(1-ROCA)% so far")
        learning.set_yscale("symlog", linthresh=0.01, linscale=0.5)
        learning.set(xlim=(0, len(next(iter(runs.values())).log_odds)), ylim=(0, 100))
        for axis in (roc.xaxis, roc.yaxis, learning.yaxis):
            axis.set_major_formatter("{x:g}")
            axis.axes.grid(visible=True, alpha=0.3)
        roc.legend(loc="upper right")
        self.figure.suptitle(title, parse_math=False)
        self.figure.savefig(self._path)


def _draw_roc(axes: Any, name: str, run: Run) -> None:
    ham, spam = np.sort(run.log_odds[~run.is_spam]), np.sort(run.log_odds[run.is_spam])
    if not (len(ham) and len(spam)):
        return
    thresholds = np.append(np.unique(run.log_odds), np.inf)
    tagged = 100 - 100 * np.searchsorted(ham, thresholds) / len(ham)
    axes.plot(tagged, 100 * np.searchsorted(spam, thresholds) / len(spam), label=name, **_STYLES[name])
    at = measure(run)
    point = (100 * at.false_positives / at.ham, 100 * at.missed / at.spam)
    axes.plot(*point, "o", color=_STYLES[name]["color"], clip_on=False)


def _draw_learning(axes: Any, name: str, run: Run) -> None:
    ends = np.linspace(0, len(run.log_odds), _POINTS + 1).astype(int)[1:]
    errors = [roca_error(run.is_spam[:end], run.log_odds[:end]) for end in ends]
    axes.plot(ends, np.array(errors, float), **_STYLES[name])
