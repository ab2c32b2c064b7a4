"""The list of commands."""

import subprocess
import sys

from spamd.cli.commands import SUMMARIES
from spamd.cli.root import _modules, cli


def test_the_list_of_commands_imports_none_of_them():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "spamd", "--help"], capture_output=True, text=True
    )
    assert "web-link" in done.stdout
    assert not [x for x in ("numpy", "sqlalchemy", "asyncio", "yaml") if x in done.stderr]


def test_each_command_is_listed_with_the_first_sentence_of_its_help():
    found = {name: cli.get_command(None, name).get_short_help_str(999) for name in _modules()}
    assert found == SUMMARIES
