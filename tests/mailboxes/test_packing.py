"""Files that are not plain mail, where possible as Dovecot itself writes them."""

import gzip
import lzma
import os
import re
import shlex
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from spamd.failures import BadInput
from spamd.mailboxes import packing
from spamd.mailboxes.folders import find_folders
from spamd.mailboxes.passed_over import PassedOver
from spamd.mailboxes.special_use import special_uses
from spamd.mailboxes.stored import find_messages, read_mail
from tests.rigs.outside import program

QUOTED = b"From sales@example.net Mon Mar  2 09:31:02 2026\nFrom: sales@example.net\n\nquoted\n"
MESSAGE = (
    b"From: billing@example.net\n\n" + b"".join(b"line %d\n" % n for n in range(20_000)) + b"\n" + QUOTED
)
CONFIG = """
base_dir = {folder}/run
log_path = /dev/stderr
stats_writer_socket_path =
ssl = no
mail_uid = 65534
mail_gid = 65534
mail_plugins = zlib mail_crypt
namespace inbox {{
  inbox = yes
  mailbox "Odd ones" {{
    special_use = \\Junk
  }}
  mailbox Gone {{
    special_use = \\Trash
  }}
}}
"""


class Doveadm:
    """Works on one user's files, with no server running."""

    def __init__(self, folder):
        self.store, self.config = folder / "store", folder / "dovecot.conf"
        self.config.write_text(CONFIG.format(folder=folder))
        self.settings = {"mail_location": f"maildir:{self.store}", "plugin/mail_crypt_save_version": 0}

    def run(self, *words):
        options = [x for name, value in self.settings.items() for x in ("-o", f"{name}={value}")]
        command = [program("doveadm", root=True), "-c", self.config, *options, *words]
        environment = {"USER": "nobody", "HOME": str(self.config.parent), "PATH": os.environ["PATH"]}
        subprocess.run(command, input=MESSAGE, env=environment, check=True)

    def export_as_told(self, refusal):
        target = self.config.parent / "export"
        words = re.search("`doveadm (.*?)`", str(refusal))[1].replace("-u USER ", "")
        self.run(*shlex.split(words.replace("/var/tmp/export/USER", str(target))))
        return target


@pytest.fixture
def doveadm():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Doveadm(Path(folder))


def read(path):
    passed = PassedOver()
    return [raw for x in find_messages([path], passed) if (raw := read_mail(x, passed))], passed


@pytest.mark.parametrize("packer", ["gz", "bz2", "zstd", "lz4"])
def test_dovecots_packed_files_are_read_and_damaged_ones_counted(doveadm, packer):
    doveadm.settings["plugin/zlib_save"] = packer
    doveadm.run("save")
    (file,) = (doveadm.store / "new").iterdir()
    packed = file.read_bytes()
    assert len(packed) < len(MESSAGE) / 2
    assert read(doveadm.store)[0] == read(file)[0] == [MESSAGE]
    file.write_bytes(packed[:-100])
    raws, passed = read(doveadm.store)
    assert (raws, [n for reason, n in passed.counts.items() if "damaged" in reason]) == ([], [1])


def test_xz_is_read_though_only_older_dovecots_write_it(tmp_path):
    (tmp_path / "1").write_bytes(lzma.compress(MESSAGE))
    assert read(tmp_path)[0] == [MESSAGE]


def test_dovecots_mbox_is_split_by_its_lengths(doveadm):
    doveadm.settings["mail_location"] = f"mbox:{doveadm.store}"
    doveadm.run("save"), doveadm.run("save")
    assert [x.endswith(b"\n\n" + QUOTED) for x in read(doveadm.store)[0]] == [True, True]


@pytest.mark.parametrize("kind", ["sdbox", "mdbox"])
def test_dbox_is_refused_with_a_command_that_works(doveadm, kind):
    doveadm.settings["mail_location"] = f"{kind}:{doveadm.store}"
    doveadm.run("save")
    for find in (find_messages, find_folders):
        with pytest.raises(BadInput, match=kind) as refusal:
            find([doveadm.store])
    assert read(doveadm.export_as_told(refusal.value))[0] == [MESSAGE]


def test_an_encrypted_store_is_refused_with_a_command_that_works(doveadm):
    private, public = (doveadm.config.parent / name for name in ("private.pem", "public.pem"))
    make = ["genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256", "-out", private]
    for words in (make, ["pkey", "-in", private, "-pubout", "-out", public]):
        subprocess.run([program("openssl"), *words], check=True)
    keys = f"mail_crypt_global_private_key = <{private}\nmail_crypt_global_public_key = <{public}\n"
    doveadm.config.write_text(
        f"{doveadm.config.read_text()}plugin {{\n{keys}mail_crypt_save_version = 2\n}}\n"
    )
    del doveadm.settings["plugin/mail_crypt_save_version"]
    doveadm.run("save")
    raws, passed = read(doveadm.store)
    assert raws == []
    with pytest.raises(BadInput, match=r"store/new/.*encrypted by Dovecot's mail_crypt") as refusal:
        passed.refuse_locked_mail()
    assert read(doveadm.export_as_told(refusal.value))[0] == [MESSAGE]


def test_special_use_flags_outrank_names(doveadm):
    for name in ("Odd ones", "Gone", "Kept"):
        doveadm.run("mailbox", "create", name), doveadm.run("save", "-m", name)
    folders = find_folders([doveadm.store], special_uses=special_uses(doveadm.config))
    assert {Path(x.name).name: x.label for x in folders} == {
        ".Odd ones": "spam",
        ".Gone": None,
        ".Kept": "ham",
    }


def test_unpacking_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "MAX_UNPACKED_BYTES", 1 << 20)
    (tmp_path / "cur").mkdir()
    # The end is cut off, so reading on to it would find damage.
    (tmp_path / "cur/1").write_bytes(gzip.compress(MESSAGE + bytes(8 << 20))[:-20])
    assert read(tmp_path)[1].counts == {"over 1 MiB when unpacked": 1}


@pytest.mark.parametrize("folder", ["cur", "loose"])
def test_every_file_that_is_not_mail_is_counted(tmp_path, folder):
    (inside := tmp_path / folder).mkdir()
    contents = [
        b"",
        b"Buy milk",
        b"%PDF-1.4\n\0",
        b"\x89PNG\0\nFrom: x\n",
        b"PK\x03\x04",
        b"120  \n" + MESSAGE,
    ]
    for number, content in enumerate([*contents, MESSAGE.decode().encode("utf-16"), MESSAGE]):
        (inside / str(number)).write_bytes(content)
    with tarfile.open(inside / "all", "w") as archive:
        archive.add(inside / "7", "message")
    (inside / ".hidden").write_bytes(MESSAGE)
    raws, passed = read(tmp_path)
    assert (raws, passed.counts.total()) == ([MESSAGE], len(list(inside.iterdir())) - 1)
