import click

from spamd.cli import site


@click.command(epilog="Example: spamd rebuild")
def command() -> None:
    """Build the model again from the lesson log. Mail keeps flowing."""
    settings = site.settings()
    store = site.store(settings)
    store.lessons.start_epoch()
    if site.update_model(settings, store):
        click.echo("Rebuilt the model.")
    else:
        click.echo("The daemon is rebuilding the model, and scores with the old one until it is done.")
