import dataclasses
import time

import click

from spamd.cli import site
from spamd.cli.output import counted, json_option, local_time, print_json, print_table
from spamd.service.admin.overview import Overview, Period, overview
from spamd.service.admin.wording import size_of, still_needed, trend


@click.command(epilog="Example: spamd stats --days 90 --json")
@click.option(
    "--days",
    type=click.IntRange(1, 400),
    default=14,
    show_default=True,
    help="How far back. 1 shows the last 24 hours by the hour.",
)
@json_option
def command(days: int, as_json: bool) -> None:
    """Show traffic, reported mistakes, readiness and drift.

    A miss is spam that was not tagged, and a false positive is good mail that was. Each message counts
    once, on the day that a user or the admin first corrects it.
    """
    settings = site.settings()
    view = overview(settings, site.store(settings), time.time(), days)
    if as_json:
        print_json(_as_data(view, days))
        return
    for heading, text in _summary(view, days).items():
        click.echo(f"{click.style(f'{heading:<9}', bold=True)} {text}")
    if any(map(_is_eventful, view.periods)):
        click.echo()
        _print_periods(view)


def _as_data(view: Overview, days: int) -> dict[str, object]:
    def figures(period: Period) -> dict[str, object]:
        return dataclasses.asdict(period) | {
            "tagged_share": period.tagged_share,
            "error_rate": period.error_rate,
        }

    known = view.knowledge
    return {
        "lessons": known.lessons,
        "lessons_by_source": known.sources,
        "ready": not any(known.needs.values()),
        "needs": known.needs,
        "database_bytes": known.database_bytes,
        "drift": [{"time": when, "error_rate": rate} for when, rate in view.drifts],
        "days": days,
        **figures(view.total),
        "before": figures(view.before),
        "periods": list(map(figures, view.periods)),
    }


def _summary(view: Overview, days: int) -> dict[str, str]:
    known, total = view.knowledge, view.total
    needs, span = still_needed(known.needs), "24 hours" if view.is_hourly else f"{days} days"
    sources = ", ".join(f"{count:,} {source}" for source, count in known.sources.items() if count)
    drifts = [f"on {local_time(when)} the error rate rose to {rate:.1%}" for when, rate in view.drifts[-3:]]
    return {
        "Model": f"not ready: it needs {needs} before it tags mail" if needs else "ready",
        "Lessons": ", ".join(f"{count:,} {label}" for label, count in known.lessons.items())
        + (f" ({sources})" if sources else ""),
        "Traffic": f"{counted(total.messages, 'message')} in {span}, {total.tagged_share:.1%} tagged"
        + f", {total.refused:,} refused" * bool(total.refused)
        + f", {total.spam_in_trial:,} spam in the trial" * bool(total.spam_in_trial),
        "Reported": f"{total.misses:,} missed, {counted(total.false_positives, 'false positive')}",
        "Errors": f"{total.error_rate:.1%} of messages, {trend(total, view.before, span)}",
        "Drift": "; ".join(drifts) or f"none in {span}",
        "Database": size_of(known.database_bytes),
    }


def _is_eventful(period: Period) -> bool:
    return bool(period.messages or period.misses or period.false_positives)


def _print_periods(view: Overview) -> None:
    header = (
        "HOUR" if view.is_hourly else "DAY",
        "MESSAGES",
        "  TAGGED",
        " SHARE",
        "MISSED",
        "FALSE POSITIVES",
        "ERRORS",
    )
    first = next(number for number, period in enumerate(view.periods) if _is_eventful(period))
    rows = []
    for x in view.periods[first:]:
        cells: tuple[object, ...] = (
            f"{x.messages:,}",
            f"{x.tagged:,}",
            f"{x.tagged_share:.1%}",
            x.misses,
            x.false_positives,
        )
        cells += (f"{x.error_rate:.1%}",)
        aligned = (str(cell).rjust(len(name)) for cell, name in zip(cells, header[1:], strict=True))
        rows.append((local_time(x.start)[: 16 if view.is_hourly else 10], *aligned))
    print_table(header, rows)
