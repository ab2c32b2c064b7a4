"""What `init --apply` changes. It is written down before the change, so even a killed run can be undone."""

import os
import tempfile
from pathlib import Path

import msgspec

from spamd.config.load import DEFAULT_PATH
from spamd.failures import BadSettings

# Root acts on it, so it is not in the daemon's folder. The package's prerm knows this path.
RECORD = DEFAULT_PATH.with_name("applied.json")


class NotUnderstood(BadSettings):
    """The site has something that only its admin can reconcile with spamd."""


class Option(msgspec.Struct, frozen=True):
    """An -o line on one of the site's own entries."""

    service: str  # name/type
    name: str
    before: str | None
    after: str
    added: tuple[str, ...] = ()  # our parts of a list that the admin may go on editing


class ChangedFile(msgspec.Struct, frozen=True):
    path: str
    text: str  # appended if the file exists
    is_link: bool = False  # then the text is its target


class AppliedRun(msgspec.Struct):
    postfix_folder: str
    options: list[Option] = []
    entries: list[str] = []  # name/type of those that are new
    master_before: bytes = b""
    master_after: bytes = b""
    files: list[ChangedFile] = []
    folders: list[str] = []  # those that are new, innermost first
    was_enabled: bool = False
    was_running: bool = False
    is_done: bool = False


def read_runs() -> list[AppliedRun]:
    try:
        return msgspec.json.decode(RECORD.read_bytes(), type=list[AppliedRun]) if RECORD.exists() else []
    except msgspec.DecodeError as error:
        raise BadSettings(
            f"{RECORD} is damaged ({error}). Restore it, or undo by hand and remove it"
        ) from None


def write_runs(runs: list[AppliedRun]) -> None:
    if runs:
        replace_file(RECORD, msgspec.json.format(msgspec.json.encode(runs)), mode=0o600)
    else:
        RECORD.unlink(missing_ok=True)


def replace_file(path: Path, data: bytes, mode: int = 0o644) -> None:
    """A reader, or a crash, sees the old content or the new. A file keeps its owner, mode and symlinks."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, Path(folder, path.name).open("wb") as file:
        if path.exists():
            os.fchown(file.fileno(), path.stat().st_uid, path.stat().st_gid)
        os.fchmod(file.fileno(), path.stat().st_mode if path.exists() else mode)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
        os.replace(file.name, path)


def put(file: ChangedFile) -> None:
    path = Path(file.path)
    if file.is_link:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(file.text)
    else:
        replace_file(path, (path.read_bytes() if path.exists() else b"") + file.text.encode())


def take_back(file: ChangedFile) -> bool:
    """False if the admin has edited the text that was put there, which then stays."""
    path, ours = Path(file.path), file.text.encode()
    if file.is_link and os.path.lexists(path) and not (path.is_symlink() and os.readlink(path) == file.text):
        return False
    if file.is_link or not path.exists() or path.read_bytes() == ours:
        path.unlink(missing_ok=True)
        return True
    if is_appended := path.read_bytes().find(ours) > 0:
        replace_file(path, path.read_bytes().replace(ours, b"", 1))
    return is_appended
