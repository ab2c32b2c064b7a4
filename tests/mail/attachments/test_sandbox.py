"""The child and its libraries work under the unit's filters, set up here as systemd.exec(5) describes."""

import json
import re
import subprocess
import sys

from spamd.config.settings import Settings
from spamd.service.scan.reading import Reader
from tests.rigs.attachments import REAL, carrying, real
from tests.rigs.outside import PROJECT, program

CONFINED = """
import ctypes, errno, json, mmap, sys
from tests.mail.attachments.test_sandbox import everything_read

class Comparison(ctypes.Structure):
    _fields_ = [("argument", ctypes.c_uint), ("how", ctypes.c_int), ("masked", ctypes.c_uint64 * 2)]

seccomp, ALLOW, REFUSE, MASKED = ctypes.CDLL("libseccomp.so.2"), 0x7FFF0000, 0x50000 | errno.EPERM, 7
seccomp.seccomp_init.restype = ctypes.c_void_p

def load(default, action, rules):
    context = ctypes.c_void_p(seccomp.seccomp_init(default))
    for name, bits in rules:
        call = seccomp.seccomp_syscall_resolve_name(name.encode())
        comparison = ctypes.byref(Comparison(2, MASKED, (bits, bits)))
        seccomp.seccomp_rule_add_array(context, action, call, bool(bits), comparison)
    assert seccomp.seccomp_load(context) == 0

load(ALLOW, REFUSE, [("mmap", mmap.PROT_WRITE | mmap.PROT_EXEC), ("mprotect", mmap.PROT_EXEC)])
load(REFUSE, ALLOW, [(name, 0) for name in sys.argv[1:]])
print(json.dumps(everything_read()))
"""


def everything_read():
    read = Reader(Settings())
    excerpts = {name: read(carrying({name: real(name)})) for name in sorted(x.name for x in REAL.iterdir())}
    return {name: [x.text, *x.links, *x.signs] for name, x in excerpts.items()}


def calls(name):
    if not name.startswith("@"):
        return {name}
    listing = subprocess.check_output([program("systemd-analyze"), "syscall-filter", name], text=True)
    return set().union(*map(calls, re.findall(r"^ +([@\w-]+)$", listing, re.M)))


def test_every_file_is_read_as_without_the_sandbox():
    allowed = set()
    unit = (PROJECT / "systemd/spamd-filter.service").read_text()
    for is_denied, names in re.findall(r"^SystemCallFilter=(~?)(.*)", unit, re.M):
        named = set().union(*map(calls, names.split()))
        allowed = allowed - named if is_denied else allowed | named
    confined = subprocess.check_output([sys.executable, "-c", CONFINED, *allowed], cwd=PROJECT)
    assert json.loads(confined) == everything_read()
    assert "https://prize.example.net/claim" in json.loads(confined)["code.pdf"]
