"""The files that make Dovecot file spam and report moves, fitted to the site's own Sieve settings."""

import grp
import itertools
import re
import shutil
import sys
import tempfile
from pathlib import Path

from spamd.failures import Failure
from spamd.setup.apply.programs import exists, run
from spamd.setup.apply.record import ChangedFile, NotUnderstood

FOLDER = Path("/etc/dovecot")
DROP_IN = FOLDER / "conf.d/99-spamd.conf"
SCRIPTS = FOLDER / "spamd"
GROUP = "spamd-users"
SOCKET = "/run/spamd-filter/local.sock"

# A wheel carries the files inside this package; a checkout has them in config/.
_PACKED = Path(__file__).with_name("dovecot_files")
_SOURCES = _PACKED if _PACKED.is_dir() else Path(__file__).parents[3] / "config/dovecot"
_GUIDES_FOLDER = "/etc/dovecot/sieve"
_PLUGINS = {"imap": "imap_sieve", "lmtp": "sieve"}
_LISTS = ("sieve_plugins", "sieve_global_extensions", "mail_access_groups")

Values = dict[str, str]


def is_installed() -> bool:
    return exists("doveconf") and (FOLDER / "dovecot.conf").exists()


def read_values(protocol: str, folder: Path = FOLDER) -> Values:
    """As that protocol's processes see them. A list of 2.4 is joined by blanks, as 2.3 writes it."""
    values: Values = {}
    path: list[str] = []
    # In 2.4 a protocol's list in braces adds to the general one, which doveconf then leaves out.
    text = "".join(
        run("doveconf", "-c", folder / "dovecot.conf", "-f", f"protocol={name}", "-n")
        for name in ("any", protocol)
    )
    for line in (x.strip() for x in text.splitlines() if not x.startswith("#")):
        name, equals, value = (x.strip() for x in line.partition(" ="))
        if equals and value == "yes" and path and path[-1] in (*_LISTS, "mail_plugins"):
            values["/".join(path)] = f"{values.get('/'.join(path), '')} {name}".strip()
        elif equals:
            values["/".join([*path, name]).removeprefix("plugin/")] = value.strip('" ')
        elif line.endswith("{"):
            path.append(line.removesuffix("{").strip())
        elif line == "}":
            path.pop()
    return values


def plan_files() -> list[ChangedFile]:
    """Raises NotUnderstood unless Dovecot would take them and keep all that it does now."""
    try:
        grp.getgrnam(GROUP)
        return _files()
    except KeyError:
        raise NotUnderstood(f"there is no group {GROUP}") from None
    except Failure as failure:
        raise NotUnderstood(str(failure)) from None


def _files() -> list[ChangedFile]:
    source = _SOURCES / f"spamd-{run('dovecot', '--version')[:3]}.conf"
    if not source.exists():
        raise NotUnderstood("it is neither 2.3 nor 2.4")
    if not exists("sievec"):
        raise NotUnderstood("it has no Sieve. Install dovecot-sieve, and run this again")
    before = {protocol: read_values(protocol) for protocol in _PLUGINS}
    site = before["imap"]
    programs = site.get("sieve_pipe_bin_dir", f"{SCRIPTS}/bin")
    text = source.read_text().replace(f"{_GUIDES_FOLDER}/bin", programs).replace(_GUIDES_FOLDER, str(SCRIPTS))
    text = _merged(text, before["lmtp"] | site)
    # In 2.3 a protocol's $mail_plugins lacks those that a later file sets for all protocols.
    for protocol, after in _trial(text).items():
        lost = _lost(before[protocol], after, "mail_plugins")
        text = text.replace(
            f"$mail_plugins {_PLUGINS[protocol]}\n",
            f"$mail_plugins {' '.join([*lost, _PLUGINS[protocol]])}\n",
        )
    _check(before, _trial(text), programs)
    junk = f'"{site.get("namespace inbox/prefix", "")}Junk"'
    files = [
        ChangedFile(
            f"{programs}/spamd", str(Path(shutil.which(sys.argv[0]) or sys.argv[0]).absolute()), is_link=True
        ),
        ChangedFile(f"{SCRIPTS}/junk.sieve", (_SOURCES / "junk.sieve").read_text().replace('"Junk"', junk)),
        ChangedFile(f"{SCRIPTS}/report.sieve", (_SOURCES / "report.sieve").read_text()),
        ChangedFile(str(DROP_IN), f"# Written by `spamd init --apply`, and removed by `--undo`.\n{text}"),
    ]
    if taken := [x.path for x in files if Path(x.path).exists() or Path(x.path).is_symlink()]:
        raise NotUnderstood(f"{taken[-1]} exists already")
    return files


def _merged(text: str, site: Values) -> str:
    """In 2.3 a setting replaces the site's, so lists are joined and numbered ones get the next number."""
    for name in _LISTS:
        text = text.replace(f"{name} = ", f"{name} = {site[name]} " if site.get(name) else f"{name} = ")
    rule = next(n for n in itertools.count(1) if f"imapsieve_mailbox{n}_name" not in site)
    names = itertools.chain(["sieve_before"], (f"sieve_before{n}" for n in itertools.count(2)))
    script = next(name for name in names if name not in site)
    return text.replace("imapsieve_mailbox1_", f"imapsieve_mailbox{rule}_").replace("sieve_before", script)


def _trial(text: str) -> dict[str, Values]:
    """What Dovecot would read with this drop-in."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "conf.d").mkdir()
        for path in {*FOLDER.iterdir(), *DROP_IN.parent.glob("*")} - {DROP_IN, DROP_IN.parent}:
            (folder / path.relative_to(FOLDER)).symlink_to(path)
        (folder / DROP_IN.relative_to(FOLDER)).write_text(text)
        return {protocol: read_values(protocol, folder) for protocol in _PLUGINS}


def _lost(before: Values, after: Values, name: str) -> list[str]:
    return [x for x in dict.fromkeys(_words(before, name)) if x not in _words(after, name)]


def _words(values: Values, name: str) -> list[str]:
    return re.findall(r"[^\s,+]+", values.get(name, ""))


def _check(before: dict[str, Values], after: dict[str, Values], programs: str) -> None:
    ours = {
        "sieve_plugins": "sieve_imapsieve sieve_extprograms",
        "sieve_global_extensions": "special-use vnd.dovecot.pipe",
        "mail_access_groups": GROUP,
        "sieve_pipe_bin_dir": programs,
    }
    for protocol, values in after.items():
        for wanted in (before[protocol], ours | {"mail_plugins": _PLUGINS[protocol]}):
            for name in (*ours, "mail_plugins"):
                if lost := _lost(wanted, values, name):
                    raise NotUnderstood(f"with a file in {DROP_IN.parent}, its {name} would lack {lost[0]}")


def reload() -> None:
    if Path(run("doveconf", "-h", "base_dir").strip(), "master.pid").exists():
        run("doveadm", "reload")


def compile_scripts() -> None:
    """Mail users cannot write to the folder, and 2.4 compiles by the settings of the running Dovecot."""
    run("sievec", "-c", FOLDER / "dovecot.conf", SCRIPTS)
