"""Postfix's configuration, as its own tools read it."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from spamd.failures import Failure

_PATH = f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin"


@dataclass(frozen=True, slots=True)
class Daemon:
    """An entry of master.cf."""

    name: str
    kind: str
    command: str
    parameters: dict[str, str]  # main.cf's, under its own -o lines

    def words(self, parameter: str) -> list[str]:
        return words(self.parameters.get(parameter, ""))


def words(value: str) -> list[str]:
    """Split as Postfix splits a list, with {braces} kept together.

    >>> words("hash:/etc/aliases, inline:{a=b, {c = d}} nis:x")
    ['hash:/etc/aliases', 'inline:{a=b, {c = d}}', 'nis:x']
    """
    found, depth = [""], 0
    for character in value:
        depth += (character == "{") - (character == "}")
        if depth == 0 and character in ", \t":
            found.append("")
        else:
            found[-1] += character
    return list(filter(None, found))


def is_installed() -> bool:
    return shutil.which("postconf", path=_PATH) is not None


def _depth(domain: str) -> int:
    """So that example.com comes before mx.example.com."""
    return domain.count(".")


class Postconf:
    def __init__(self, folder: Path | None) -> None:
        self._options = ["-c", str(folder)] if folder else []
        self.main = dict(self._assignments("-x"))
        overrides = self._assignments("-Px")
        daemons = {}  # of two entries with one name, the later counts
        for name, kind, *_, command in (line.split()[:8] for line in self._postconf("-M").splitlines()):
            own = {
                key.rpartition("/")[2]: value for key, value in overrides if key.startswith(f"{name}/{kind}/")
            }
            daemons[name, kind] = Daemon(name, kind, command, self.main | own)
        self.daemons = list(daemons.values())

    def _run(self, program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [shutil.which(program, path=_PATH) or program, *self._options, *arguments]
        try:
            return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=30)
        except subprocess.TimeoutExpired:
            raise Failure(f"{program} took too long") from None

    def _postconf(self, option: str) -> str:
        done = self._run("postconf", option)
        if done.returncode:
            raise Failure(done.stderr.strip().rpartition("\n")[2] or "postconf failed")
        return done.stdout

    def _assignments(self, option: str) -> list[tuple[str, str]]:
        return re.findall(r"^(\S+) = ?(.*)$", self._postconf(option), re.MULTILINE)

    def lookup(self, key: str, *tables: str) -> str | None:
        """The first table's answer that has the key."""
        answers = (self._run("postmap", "-q", key, "--", table.removeprefix("proxy:")) for table in tables)
        return next((done.stdout.strip() for done in answers if done.returncode == 0), None)

    def domains(self) -> list[str]:
        """Those that mail is accepted for, as far as they are written out rather than looked up."""
        lists = ("virtual_mailbox_domains", "virtual_alias_domains", "mydestination", "relay_domains")
        names = (
            word.lower() for name in lists for word in sorted(words(self.main.get(name, "")), key=_depth)
        )
        plain = (x for x in names if re.fullmatch(r"[\w-]+(\.[\w-]+)+", x))
        return list(
            dict.fromkeys(
                x for x in plain if not x.startswith("localhost.") and not x.endswith(".localdomain")
            )
        )
