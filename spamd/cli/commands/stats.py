import click

from spamd.cli import site
from spamd.cli.output import json_option, print_json


@click.command(epilog="Example: spamd stats --json")
@json_option
def command(as_json: bool) -> None:
    """Show what has been learned."""
    settings = site.settings()
    lessons = dict.fromkeys(settings.label_names, 0)
    for (label, _), count in site.store(settings).lessons.in_force().items():
        lessons[label] = lessons.get(label, 0) + count
    if as_json:
        print_json({"lessons": lessons})
    else:
        click.echo("Lessons: " + ", ".join(f"{count:,} {label}" for label, count in lessons.items()))
