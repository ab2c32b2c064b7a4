"""Runs postconf and postmap, which alone can read every kind of Postfix's settings and tables."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

from spamd.failures import Failure

SEARCH_PATH = f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin"


def is_installed() -> bool:
    return shutil.which("postconf", path=SEARCH_PATH) is not None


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


class PostfixTools:
    def __init__(self, folder: Path | None, seconds: float = 30) -> None:
        self._options, self._seconds = ["-c", str(folder)] if folder else [], seconds

    def postconf(self, *arguments: str) -> str:
        done = self._run("postconf", *arguments)
        if done.returncode:
            raise Failure(done.stderr.strip().rpartition("\n")[2] or "postconf failed")
        return done.stdout

    def assignments(self, *arguments: str) -> list[tuple[str, str]]:
        return re.findall(r"^(\S+) = ?(.*)$", self.postconf(*arguments), re.MULTILINE)

    def lookup(self, keys: Collection[str], table: str) -> dict[str, str]:
        """The keys that the table has, with their values. Raises Failure if it cannot be read."""
        lines = "".join(f"{key}\n" for key in keys)
        done = self._run("postmap", "-q", "-", "--", table.removeprefix("proxy:"), stdin=lines)
        if done.returncode and "fatal:" in done.stderr:  # the exit code is 1 also if no key is found
            raise Failure(done.stderr.strip().rpartition("\n")[2])
        return dict(re.findall(r"^([^\t\n]+)\t(.*)$", done.stdout, re.MULTILINE))

    def _run(self, program: str, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        command = [shutil.which(program, path=SEARCH_PATH) or program, *self._options, *arguments]
        try:
            return subprocess.run(
                command, input=stdin, capture_output=True, text=True, errors="replace", timeout=self._seconds
            )
        except subprocess.TimeoutExpired:
            raise Failure(f"{program} took too long") from None
