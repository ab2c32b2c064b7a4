import click

from spamd.cli import site


@click.command(epilog="Example: spamd --config /etc/spamd/spamd.yaml serve")
def command() -> None:
    """Run the daemon. SIGHUP reloads the settings; SIGTERM lets transactions finish."""
    site.settings()  # a mistake shows before the slow imports
    from spamd.daemon.log_lines import start_logging
    from spamd.daemon.supervisor import Supervisor

    start_logging()
    Supervisor(site.settings).run()
