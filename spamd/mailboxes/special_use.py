"""The folders that Dovecot flags as junk, trash and so on (RFC 6154). It keeps the flags in its settings."""

import logging
import re
import shutil
import subprocess
from pathlib import Path

from spamd.failures import BadSettings

log = logging.getLogger(__name__)

_MAILBOX = re.compile(r'^\s*mailbox "?(.+?)"? \{$[^}]*?^\s*special_use = (.*)', re.MULTILINE)
_USUAL_NAMES = {"junk": "Junk", "trash": "Trash", "drafts": "Drafts", "sent": "Sent", "all": "All Mail"}


def special_uses(config: Path | None = None) -> dict[str, str]:
    """The usual name of each flagged folder, by its own in lower case. Empty without Dovecot."""
    program = shutil.which("doveconf")
    if program is None:
        if config:
            raise BadSettings(f"doveconf is not installed, so {config} cannot be read")
        return {}
    command = [program, "-n", *(["-c", str(config)] if config else [])]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        cause = f"cannot read Dovecot's special-use folders: {' '.join(done.stderr.split())[:300]}"
        if config:
            raise BadSettings(cause)
        log.warning("%s. Folders are judged by their names alone", cause)
    return {
        re.split("[/.]", name)[-1].casefold(): _USUAL_NAMES[flag]
        for name, flags in _MAILBOX.findall(done.stdout)
        for flag in re.findall("[a-z]+", flags.lower())
        if flag in _USUAL_NAMES
    }
