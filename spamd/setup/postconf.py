"""Postfix's configuration, as its own tools read it."""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

from spamd.config.postfix_tools import PostfixTools, words
from spamd.failures import Failure
from spamd.setup.master_cf import STOCK, PostfixTraits


@dataclass(frozen=True, slots=True)
class Daemon:
    """An entry of master.cf."""

    name: str
    kind: str
    command: str
    root: str  # the folder that it is confined to; empty without a chroot
    parameters: dict[str, str]  # main.cf's, under its own -o lines
    own: frozenset[str]  # the names in those lines

    @property
    def service(self) -> str:
        return f"{self.name}/{self.kind}"

    def words(self, parameter: str) -> list[str]:
        return words(self.parameters.get(parameter, ""))

    def skips(self, step: str) -> bool:
        return f"no_{step}" in self.words("receive_override_options")


def traits_of(folder: Path | None) -> PostfixTraits:
    """Those of a stock Postfix, if there is none here to read."""
    with contextlib.suppress(Failure, OSError):
        return Postconf(folder).traits
    return STOCK


def _depth(domain: str) -> int:
    """So that example.com comes before mx.example.com."""
    return domain.count(".")


class Postconf:
    def __init__(self, folder: Path | None) -> None:
        self._tools = tools = PostfixTools(folder)
        self.main = dict(tools.assignments("-x"))
        # These two take their value from an older or more general parameter.
        self._written = {*dict(tools.assignments("-n")), "smtp_fallback_relay", "smtp_delivery_status_filter"}
        self._defaults = dict(tools.assignments("-dx"))
        overrides = tools.assignments("-Px")
        daemons = {}  # of two entries with one name, the later counts
        chrooted = ("y", "-") if self.main["compatibility_level"] == "0" else ("y",)
        for line in tools.postconf("-M").splitlines():
            name, kind, _, _, chroot, _, _, command = line.split()[:8]
            root = self.main["queue_directory"] if chroot in chrooted else ""
            own = {
                key.rpartition("/")[2]: value for key, value in overrides if key.startswith(f"{name}/{kind}/")
            }
            daemons[name, kind] = Daemon(name, kind, command, root, self.main | own, frozenset(own))
        self.daemons = list(daemons.values())

    @property
    def traits(self) -> PostfixTraits:
        version = tuple(map(int, re.findall(r"\d+", self.main["mail_version"])[:2]))
        return PostfixTraits(any(x.command == "postscreen" for x in self.daemons), version >= (3, 7))

    def is_changed(self, parameter: str) -> bool:
        """Whether main.cf gives it another value than Postfix would."""
        return parameter in self._written and self.main[parameter] != self._defaults.get(parameter)

    def lookup(self, key: str, *tables: str) -> str | None:
        """The answer of the first table that can be read and has the key."""
        for table in tables:
            with contextlib.suppress(Failure):
                if found := self._tools.lookup([key], table):
                    return found[key]
        return None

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
