"""The geometry of stacked bar charts, in percent of the plot, so that they fit any width."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from time import localtime, strftime

from spamd.service.admin.overview import SCORE_BANDS, Overview, Period

LOWEST_BAND, HIGHEST_BAND = SCORE_BANDS[0], SCORE_BANDS[-1]
_FATES = (("Ham", "ham"), ("Tagged", "spam"), ("Spam in trial", "trial"), ("Refused", "refused"))
_WHOLE = 10_000  # a rate of 100%
_GAP = 0.2  # of a column's width
_THINNEST = 1.0  # so that a single message shows beside thousands


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    values: tuple[int, ...]  # one for each series, from the bottom up


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    axis: str  # what the columns are
    series: tuple[tuple[str, str], ...]  # (name, CSS class)
    columns: Sequence[Column]
    ticks: Sequence[tuple[float, str]]  # (position in columns, text)
    summary: str
    marker: float | None = None  # the threshold's position in columns
    is_rate: bool = False  # the values are in hundredths of a percent
    before: int | None = None  # the level in the period before

    def figure(self, value: int) -> str:
        return f"{value / 100:g}%" if self.is_rate else f"{value:,}"

    def short_figure(self, value: int) -> str:
        return f"{value / 1000:g}k" if value >= 1000 and not self.is_rate else self.figure(value)

    @property
    def top(self) -> int:
        """A round number, with a round half, that no column exceeds."""
        highest = max(2, self.before or 0, *(sum(column.values) for column in self.columns))
        unit: int = 10 ** math.floor(math.log10(highest))
        steps = (2, 4, 6, 8, 10) if unit == 1 else (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10)
        return next(round(step * unit) for step in steps if step * unit >= highest)

    def x(self, position: float) -> str:
        return f"{100 * position / len(self.columns):.2f}%"

    def bars(self, number: int) -> list[tuple[str, dict[str, str]]]:
        """(CSS class, attributes) of the rectangles in one column."""
        bars, y, top = [], 100.0, self.top
        for (_, style), value in zip(self.series, self.columns[number].values, strict=True):
            if value:
                y -= (height := max(100 * value / top, _THINNEST))
                across = {"x": self.x(number + _GAP / 2), "width": self.x(1 - _GAP)}
                bars.append((style, across | {"y": f"{y:.2f}%", "height": f"{height:.2f}%"}))
        return bars


def over_time(view: Overview) -> list[Chart]:
    form, axis = ("%H:%M", "Hour") if view.is_hourly else ("%b %-d", "Day")
    names = [strftime(form, localtime(period.start)) for period in view.periods]
    step = math.ceil(len(names) / 4)
    ticks = [(number + 0.5, names[number]) for number in range((step - 1) // 2, len(names), step)]
    named, total = list(zip(names, view.periods, strict=True)), view.total
    shown = [True, *(bool(x) for x in _fates(total)[1:])]  # "Refused" means nothing where nothing is refused
    shown[1] |= not total.spam_in_trial
    errors = f"{total.misses:,} missed spam, {total.false_positives:,} false positives"
    return [
        Chart(
            "Traffic",
            axis,
            tuple(compress(_FATES, shown)),
            [Column(name, tuple(compress(_fates(x), shown))) for name, x in named],
            ticks,
            f"{total.messages:,} messages, {total.messages - _fates(total)[0]:,} of them spam"
            + " or refused" * bool(total.refused),
        ),
        Chart(
            "Error rate",
            axis,
            (("Missed", "miss"), ("False positive", "false")),
            [Column(name, _rates(x)) for name, x in named],
            ticks,
            f"{errors}: {total.error_rate:.1%} of messages",
            is_rate=True,
            before=round(_WHOLE * view.before.error_rate) if view.before.messages else None,
        ),
    ]


def _fates(period: Period) -> tuple[int, ...]:
    others = (period.tagged, period.spam_in_trial, period.refused)
    return period.messages - sum(others), *others


def _rates(period: Period) -> tuple[int, ...]:
    errors = (period.misses, period.false_positives)
    return tuple(math.ceil(round(_WHOLE * period.error_rate * x / (sum(errors) or 1), 6)) for x in errors)


def of_scores(bands: Mapping[tuple[int, bool], int], threshold: float) -> Chart:
    """As wide as the scores that occur. The two outermost bands hold all that lies beyond them."""
    edge = min(max(threshold, LOWEST_BAND), HIGHEST_BAND)
    seen = [band for band, _ in bands] + [math.floor(edge) - 6, math.floor(edge) + 5]
    span = range(max(min(seen), LOWEST_BAND), min(max(seen), HIGHEST_BAND) + 1)
    outermost = {LOWEST_BAND: f"under {LOWEST_BAND + 1}", HIGHEST_BAND: f"{HIGHEST_BAND} and over"}
    columns = [
        Column(outermost.get(x, f"{x} to {x + 1}"), (bands.get((x, False), 0), bands.get((x, True), 0)))
        for x in span
    ]
    step = 5 if len(span) <= 30 else 10
    near = sum(count for (band, _), count in bands.items() if abs(band + 0.5 - threshold) < 2)
    return Chart(
        "Scores",
        "Score",
        (("Ham", "ham"), ("Spam", "spam")),
        columns,
        [(x - span.start, str(x).replace("-", "−")) for x in span if x % step == 0],
        f"{near:,} of {sum(bands.values()):,} messages within about 2 points of the threshold, {threshold:g}",
        edge - span.start,
    )
