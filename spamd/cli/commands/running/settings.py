import click


@click.command(epilog="Example: spamd settings | less")
def command() -> None:
    """Print every setting with its default and its meaning, as YAML."""
    from spamd.config.reference import as_yaml

    click.echo(as_yaml(), nl=False)
