"""The files in config/, with a test's own ports and paths, and the mail user who runs some of them."""

import importlib.util
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.rigs.outside import PROJECT, eventually

MAIL_USER = {"user": 65534, "group": 65534}  # nobody
SOCKET_GROUP = "mail"  # stands in for spamd-users, which a test should not create
SOCKET = "/run/spamd-filter/local.sock"
_LIGHT_PACKAGES = ("spamd", "click", "msgspec", "webencodings", "yaml")


def swapped(text, replace):
    swaps = {str(old): str(new) for old, new in replace.items()}
    return re.sub("|".join(map(re.escape, swaps)), lambda match: swaps[match[0]], text)


def snippet(name, replace):
    return swapped((PROJECT / "config" / name).read_text(), replace)


def settings(name, replace):
    return yaml.safe_load(snippet(name, replace))


def shell_blocks(page):
    """The commands that a page of the manual prints, block by block."""
    return re.findall(r"^```sh\n(.*?)^```", (PROJECT / page).read_text(), re.M | re.S)


def run_shell(commands, replace, **options):
    """Runs a guide's commands with a test's own paths, and returns what they print."""
    script = "PATH=$PATH:/usr/sbin:/sbin\n" + swapped(commands, replace)
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def take(maildir):
    """Waits for one message, and removes it."""
    file = eventually(lambda: next(maildir.glob("new/*"), None))
    raw = file.read_bytes()
    file.unlink()
    return raw


def install_for_mail_user(folder):
    """A `spamd` command that anyone can run, wherever the checkout is. It has no numpy or SQLAlchemy."""
    for name in _LIGHT_PACKAGES:
        shutil.copytree(Path(importlib.util.find_spec(name).origin).parent, folder / "lib" / name)
    command = folder / "spamd"
    command.write_text(
        f"#!{_public_python()} -IS\nimport sys\nsys.path.insert(0, '{folder}/lib')\n"
        "from spamd.cli.main import main\nmain()\n"
    )
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    command.chmod(0o755)
    return command


def _public_python():
    for python in (sys.executable, "/usr/bin/python3"):
        try:
            if subprocess.run([python, "-IS", "-c", ""], **MAIL_USER, extra_groups=[]).returncode == 0:
                return python
        except OSError:
            continue
    pytest.skip("needs root, and a Python that other users can run")
