import dataclasses
import os
from pathlib import Path

import click

from spamd.cli import site
from spamd.cli.output import json_option, print_finding, print_json
from spamd.setup.doctor import examine


@click.command(epilog="Example: spamd doctor")
@site.postfix_option
@json_option
def command(postfix_folder: Path | None, as_json: bool) -> int:
    """Check the settings, the database, the ports and Postfix. Exits 78 if it finds a problem."""

    code = os.EX_OK
    for finding in examine(site.config_path(), postfix_folder):
        code = os.EX_CONFIG if finding.level == "problem" else code
        if as_json:
            print_json(dataclasses.asdict(finding))
        else:
            print_finding(finding)
    return code
