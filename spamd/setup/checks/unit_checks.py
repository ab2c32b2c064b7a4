"""Whether the installed systemd unit lets the daemon reach its database."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from spamd.config.settings import Settings
from spamd.setup.finding import Finding, problem

UNIT = "spamd-filter.service"
FOLDERS = (Path("/usr/lib/systemd/system"), Path("/etc/systemd/system"))  # the later one wins


def check_unit(settings: Settings, folders: tuple[Path, ...] = FOLDERS) -> Iterator[Finding]:
    unit = _read_unit(folders)
    hides_home = unit.get("ProtectHome", "").lower() in ("yes", "true", "on", "1")
    home = os.path.expanduser(f"~{unit.get('User', 'root')}")  # libpq looks for certificates there
    if hides_home and re.match(r"/home/|/root|~", home) and settings.database.startswith("postgresql"):
        yield problem(
            f"{UNIT} has ProtectHome=yes, under which the daemon cannot connect to PostgreSQL",
            f"Install this release's {UNIT}, and run `systemctl daemon-reload`",
        )


def _read_unit(folders: tuple[Path, ...]) -> dict[str, str]:
    """The last value of each setting, with drop-ins in the order of their names (systemd.unit(5))."""
    units = [folder / UNIT for folder in folders if (folder / UNIT).exists()]
    drop_ins = {file.name: file for folder in folders for file in folder.glob(f"{UNIT}.d/*.conf")}
    values: dict[str, str] = {}
    for file in [*units[-1:], *(drop_ins[name] for name in sorted(drop_ins))]:
        with contextlib.suppress(OSError):
            values |= re.findall(
                r"^\s*(\w+)[ \t]*=[ \t]*(\S*)", file.read_text(errors="replace"), re.MULTILINE
            )
    return values
