"""What commands print. Text from mail can move no cursor, and a pipe gets no decoration."""

import contextlib
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from spamd.setup.finding import Finding

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")


def printable(text: str) -> str:
    r"""
    >>> printable("pay\x1b[2J now\n")
    'pay?[2J now '
    """
    return (
        text
        if text.isprintable()
        else "".join(x if x.isprintable() else " " if x.isspace() else "?" for x in text)
    )


def warn(*lines: str) -> None:
    for line in lines:
        click.echo(f"spamd: {printable(line)}", err=True)


def print_json(value: object) -> None:
    sys.stdout.write(json.dumps(value) + "\n")


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        click.secho(line, bold=number == 0 or None)


def print_finding(finding: "Finding") -> None:
    click.echo(click.style(f"{finding.level:<9}", _COLOURS[finding.level]) + printable(finding.text))
    if finding.fix:
        click.echo(f"{'':<9}Fix: {finding.fix}")


def local_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@contextlib.contextmanager
def progress(
    task: str, total: int | None, unit: str = "messages", shown: bool = True
) -> Iterator[Callable[[int], object]]:
    """Yields what to call with each amount done. The bar shows on a terminal, once the work proves long."""
    if not shown or not sys.stderr.isatty():
        yield lambda amount: None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its thread would be alive at a fork
    with tqdm(desc=task, total=total, unit=f" {unit}", delay=0.5, leave=False) as bar:
        yield bar.update
