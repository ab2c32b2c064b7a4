"""Whether Dovecot starts, and whether its Sieve scripts for spamd can run and teach the right thing."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from spamd.config.settings import Settings
from spamd.setup.finding import Finding, ok, problem, warning

_AS_IN_GUIDE = "as the Dovecot guide says"


def check_dovecot(settings: Settings, config: Path | None = None) -> Iterator[Finding]:
    """Says nothing where there is no Dovecot, or none that calls spamd."""
    if not (doveconf := shutil.which("doveconf")):
        return
    try:
        command = [doveconf, "-n", *(["-c", str(config)] if config else [])]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=30)
    except subprocess.TimeoutExpired:
        yield warning("doveconf took too long", "Run `doveconf -n` to see why")
        return
    if done.returncode:
        yield from _explain(done.stderr.strip().rpartition("\n")[2])
        return
    paths = map(Path, dict.fromkeys(re.findall(r"= (?:file:)?(/\S+\.sieve)\b", done.stdout)))
    scripts = {
        path: text for path in paths if re.search(r'"spamd(-filter)?"|"X-Spam-Flag"', text := _read(path))
    }
    found = [finding for path, text in scripts.items() for finding in _check_script(settings, path, text)]
    yield from found or [ok("Dovecot's Sieve scripts for spamd are ready")] * bool(scripts)


def _explain(error: str) -> Iterator[Finding]:
    if "Permission denied" in error:
        yield warning(f"cannot read Dovecot's settings: {error}", "Run `spamd doctor` as root to check them")
    elif "No such file" not in error:
        yield problem(
            f"Dovecot cannot start: {error}",
            f"Correct that. Dovecot 2.3 and 2.4 each need their own settings for spamd, {_AS_IN_GUIDE}",
        )


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def _check_script(settings: Settings, path: Path, text: str) -> Iterator[Finding]:
    if re.search(r'"report",\s*"ham"', text):
        yield warning(
            f"{path} judges folders by a few names, so spam deleted into INBOX.Trash is learned as ham",
            f"Use report.sieve in its place, {_AS_IN_GUIDE}",
        )
    compiled = path.with_suffix(".svbin")
    if not compiled.exists() or compiled.stat().st_mtime < path.stat().st_mtime:
        yield warning(
            f"{path} is not compiled, so Dovecot compiles it and logs an error for each message",
            f"Run `doveadm reload`, then `sievec {path}`",
        )
    listening = settings.local.socket_path
    for socket in re.findall(r'"--socket=([^"]+)"', text):
        if not listening or Path(socket).resolve() != Path(listening).resolve():
            yield problem(
                f"{path} reports to {socket}, where spamd does not listen", "Set local.listen to that"
            )
