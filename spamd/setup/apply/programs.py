"""Runs the programs of Postfix, Dovecot and the service manager, and waits for their effects."""

import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from spamd.config.postfix_tools import SEARCH_PATH
from spamd.failures import Failure


def exists(program: str) -> bool:
    return shutil.which(program, path=SEARCH_PATH) is not None


def attempt(program: str, *arguments: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
    """In a session of its own, so that Ctrl-C cuts no step in half."""
    command = [shutil.which(program, path=SEARCH_PATH) or program, *arguments]
    return subprocess.run(
        command, capture_output=True, text=True, errors="replace", start_new_session=True, **options
    )


def succeeds(program: str, *arguments: str | Path) -> bool:
    return exists(program) and attempt(program, *arguments).returncode == 0


def run(program: str, *arguments: str | Path, **options: Any) -> str:
    done = attempt(program, *arguments, **options)
    if done.returncode:
        command = " ".join(map(str, (program, *arguments)))
        raise Failure(f"`{command}` failed: {' '.join((done.stderr or done.stdout).split())[-500:]}")
    return done.stdout


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.3)
    return True
