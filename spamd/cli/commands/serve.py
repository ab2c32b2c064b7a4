import logging
import os

import click

from spamd.cli import site


@click.command(epilog="Example: spamd --config /etc/spamd/spamd.yaml serve")
def command() -> None:
    """Run the daemon. SIGHUP reloads the settings; SIGTERM lets transactions finish."""
    site.settings()  # a mistake shows before the slow imports
    from spamd.daemon.supervisor import Supervisor

    # The journal adds the time itself.
    pattern = (
        "%(levelname)s %(message)s"
        if "JOURNAL_STREAM" in os.environ
        else "%(asctime)s %(levelname)s %(message)s"
    )
    logging.basicConfig(format=pattern, level=logging.WARNING, force=True)
    logging.getLogger("spamd").setLevel(logging.INFO)
    # What the logging manual lists under "Optimization": there is a line for every message.
    logging._srcfile = None
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    Supervisor(site.settings).run()
