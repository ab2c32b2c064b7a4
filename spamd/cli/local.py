"""What `filter` and `report` share. A mail user runs them, who may be unable to read the settings."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from spamd.cli import site
from spamd.failures import BadSettings

if TYPE_CHECKING:
    from spamd.config.settings import Settings
    from spamd.doors.spamc.client import DaemonClient

DEFAULT_SOCKET = "/run/spamd-filter/local.sock"

user_option = click.option(
    "--user", "-u", help="Whose mail it is: an address or a login. Default: your login."
)
socket_option = click.option(
    "--socket",
    "path",
    metavar="PATH",
    help=f"The daemon's socket. Default: local.listen if the settings can be read, else {DEFAULT_SOCKET}.",
)
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=60.0,
    show_default=True,
    help="Seconds to wait for the daemon.",
)


def readable_settings() -> Settings | None:
    try:
        return site.settings()
    except (BadSettings, OSError):
        return None


def client(path: str | None, user: str | None, timeout: float) -> DaemonClient:
    import getpass

    from spamd.doors.spamc.client import DaemonClient

    if path is None:
        settings = readable_settings()
        path = (settings and settings.local.listen) or DEFAULT_SOCKET
    return DaemonClient(path.removeprefix("unix:"), getpass.getuser() if user is None else user, timeout)
