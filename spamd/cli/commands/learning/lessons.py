from typing import Any

import click

from spamd.cli import site
from spamd.cli.output import json_option, local_time, print_json, print_table
from spamd.cli.selecting import lesson_options, select_lessons
from spamd.mail.excerpt import Excerpt


@click.command(epilog="Example: spamd lessons --reporter sales@example.com --since 2d")
@lesson_options
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=50, show_default=True, help="The newest so many."
)
@json_option
def command(limit: int, as_json: bool, **conditions: Any) -> None:
    """List who taught what, and when."""

    settings = site.settings()
    store, rows = site.store(settings), []
    selection = select_lessons(settings, store, **conditions)
    for lesson in reversed(store.lessons.newest(selection, limit)):
        excerpt = Excerpt.decode(lesson.excerpt)
        if as_json:
            facts = {
                "number": lesson.position,
                "time": lesson.time,
                "label": lesson.label,
                "source": lesson.source,
            }
            origin = {"reporter": lesson.teacher or None, "in_force": lesson.in_force, "id": lesson.mail_id}
            print_json(facts | origin | {"sender": excerpt.sender, "subject": excerpt.subject})
        else:
            label = lesson.label if lesson.in_force else f"{lesson.label} (replaced)"
            who = (lesson.source, lesson.teacher or "-")
            rows.append(
                (
                    lesson.position,
                    local_time(lesson.time),
                    label,
                    *who,
                    excerpt.sender[:40],
                    excerpt.subject[:60],
                )
            )
    if not as_json:
        print_table(("NUMBER", "TIME", "LABEL", "SOURCE", "REPORTER", "FROM", "SUBJECT"), rows)
    if (total := store.lessons.count(selection)) > limit:
        click.echo(f"spamd: these are the newest {limit:,} of {total:,}; --limit shows more", err=True)
