import click

from spamd.cli import site
from spamd.daemon.log_lines import start_logging
from spamd.daemon.supervisor import Supervisor


@click.command(epilog="Example: spamd --config /etc/spamd/spamd.yaml serve")
def command() -> None:
    """Run the daemon. SIGHUP reloads the settings; SIGTERM lets transactions finish."""
    start_logging()
    Supervisor(site.settings).run()
