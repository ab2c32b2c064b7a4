import click

from spamd.config.reference import as_yaml


@click.command(epilog="Example: spamd settings | less")
def command() -> None:
    """Print every setting with its default and its meaning, as YAML."""

    click.echo(as_yaml(), nl=False)
