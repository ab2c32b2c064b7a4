"""A copy of master.cf that postconf edits. Postfix sees none of it until the whole is put in place."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from spamd.config.postfix_tools import PostfixTools
from spamd.setup.apply.record import Option
from spamd.setup.master_cf import Entry, option_text


class Draft:
    def __init__(self, folder: Path) -> None:
        self.folder, self._tools = folder, PostfixTools(folder)

    @property
    def content(self) -> bytes:
        return (self.folder / "master.cf").read_bytes()

    def services(self) -> list[str]:
        return ["/".join(line.split()[:2]) for line in self._tools.postconf("-M").splitlines()]

    def options(self, service: str) -> dict[str, str]:
        """As they are written, with no $name expanded."""
        return {key.rpartition("/")[2]: value for key, value in self._tools.assignments("-P", service)}

    def all_options(self) -> list[tuple[str, str, str]]:
        """Service, name and value."""
        return [(*key.rpartition("/")[::2], value) for key, value in self._tools.assignments("-P")]

    def inherited(self, name: str) -> str:
        return self._tools.postconf("-h", name).strip()

    def set(self, service: str, values: Mapping[str, str | None]) -> None:
        """None removes an option."""
        for name, value in values.items():
            if value is not None and not re.search(r"\s", value):
                self._tools.postconf("-P", f"{service}/{name}={value}")
                continue
            self._tools.postconf("-PX", f"{service}/{name}")
            if value is not None:  # -P refuses blanks
                entry = self._tools.postconf("-M", service).strip()
                self._tools.postconf("-M", f"{service}={entry} {option_text(name, value)}")

    def add(self, entry: Entry) -> None:
        options = " ".join(option_text(*x) for x in entry.options.items())
        self._tools.postconf("-M", f"{entry.service}={entry.name} {entry.kind} {entry.columns} {options}")

    def remove(self, service: str) -> None:
        self._tools.postconf("-MX", service)

    def revert(self, option: Option) -> None:
        """Where the admin has changed the value since, only our parts of it go."""
        now = self.options(option.service).get(option.name)
        if now is None:
            return
        if now.split() == option.after.split():
            self.set(option.service, {option.name: option.before})
            return
        for part in (x for x in option.added if x in now):
            start, _, end = self.options(option.service)[option.name].partition(part)
            self.set(option.service, {option.name: (start + end.lstrip(", ")).rstrip(", ")})

    def reads_as(self, content: bytes) -> bool:
        """Whether it differs only in layout."""
        with draft_of(self.folder) as other:
            (other.folder / "master.cf").write_bytes(content)
            return self._meaning() == other._meaning()

    def _meaning(self) -> object:
        return self._tools.postconf("-M"), re.findall(rb"(?m)^\s*(#.*)", self.content)


@contextmanager
def draft_of(folder: Path) -> Iterator[Draft]:
    with tempfile.TemporaryDirectory() as copy:
        for name in ("main.cf", "master.cf"):
            shutil.copy2(folder / name, copy)
        yield Draft(Path(copy))
