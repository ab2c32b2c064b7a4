"""The daemon as a system service: under systemd, or else through the package's init script."""

import os
import pwd
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spamd.failures import Failure
from spamd.setup.apply.programs import attempt, run, succeeds
from spamd.setup.checks.unit_checks import FOLDERS, UNIT

NAME = UNIT.removesuffix(".service")
SOCKET = f"{NAME}.socket"  # optional, and it would start the daemon again


class SystemdUnit:
    def is_installed(self) -> bool:
        return any((folder / UNIT).exists() for folder in FOLDERS)

    def is_enabled(self) -> bool:
        return succeeds("systemctl", "is-enabled", UNIT)

    def is_running(self) -> bool:
        return succeeds("systemctl", "is-active", UNIT)

    def enable(self) -> None:
        run("systemctl", "enable", UNIT)

    def disable(self) -> None:
        attempt("systemctl", "disable", SOCKET)
        run("systemctl", "disable", UNIT)
        if InitScript().is_installed():  # systemctl has made links for it
            InitScript().disable()

    def restart(self) -> None:
        if not succeeds("systemctl", "restart", UNIT):
            log = attempt("journalctl", f"--identifier={NAME}", "--lines=1", "--output=cat").stdout.strip()
            raise Failure(f"the daemon did not start ({log}). See `journalctl -u {NAME}`")

    def stop(self) -> None:
        attempt("systemctl", "stop", SOCKET)
        run("systemctl", "stop", UNIT)
        attempt("systemctl", "reset-failed", UNIT)


class InitScript:
    def is_installed(self) -> bool:
        return Path("/etc/init.d", NAME).exists()

    def is_enabled(self) -> bool:
        return any(Path("/etc").glob(f"rc?.d/S??{NAME}"))

    def is_running(self) -> bool:
        return succeeds("service", NAME, "status")

    def enable(self) -> None:
        run("update-rc.d", NAME, "defaults")

    def disable(self) -> None:
        run("update-rc.d", "-f", NAME, "remove")

    def restart(self) -> None:
        if not succeeds("service", NAME, "restart"):
            raise Failure(f"the daemon did not start. See /var/log/{NAME}.log")

    def stop(self) -> None:
        run("service", NAME, "stop")


def find_unit() -> SystemdUnit | InitScript:
    has_systemd = Path("/run/systemd/system").is_dir()  # sd_booted(3)
    return InitScript() if not has_systemd and InitScript().is_installed() else SystemdUnit()


@contextmanager
def as_daemon(database: str) -> Iterator[None]:
    """PostgreSQL may know the daemon by its account or its .pgpass, and root by neither."""
    if not database.startswith("postgresql"):
        yield
        return
    account, home = pwd.getpwnam(NAME), os.environ.get("HOME", "/root")
    os.environ["HOME"] = account.pw_dir
    os.seteuid(account.pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.environ["HOME"] = home
