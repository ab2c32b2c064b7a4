"""A private DNS on loopback: dnsmasq, which has no upstream server, and rbldnsd for the block lists."""

import contextlib
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.rigs.outside import eventually, free_port, program


def txt(name, text):
    """The text must hold no comma."""
    return ",".join([f"txt-record={name}", *(text[at : at + 255] for at in range(0, len(text), 255))])


def host(name, address):
    """With its reverse name."""
    return f"host-record={name},{address}"


class NameServer:
    """`with NameServer(txt(...), host(...), lists={"list.example:ip4set": ["192.0.2.1"]}) as dns:`

    Records are options of dnsmasq. Any other name under .example, .com, .net, .org or .arpa does not exist.
    Queries under .refused are refused, and those under .silent get no answer.
    """

    def __init__(self, *records, lists=()):
        self._records, self._lists = records, dict(lists)

    def __enter__(self):
        with contextlib.ExitStack() as self._stack:
            self._folder = Path(tempfile.mkdtemp(prefix="dns-"))  # pytest's own is closed to other users
            self._folder.chmod(0o755)
            self._stack.callback(shutil.rmtree, self._folder)
            silent = self._stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            silent.bind(("127.0.0.1", 0))
            self.silent_address = "{}:{}".format(*silent.getsockname())
            servers = [f"server=/silent/127.0.0.1#{silent.getsockname()[1]}", *self._start_lists()]
            self.address = f"127.0.0.1:{(port := free_port())}"
            options = f"""keep-in-foreground conf-file= pid-file= no-resolv no-hosts port={port}
                listen-address=127.0.0.1 local=/example/com/net/org/arpa/ local-ttl=600 cache-size=0
                bind-interfaces log-queries log-facility={self._folder}/dnsmasq.log""".split()
            command = [program("dnsmasq"), *(f"--{x}" for x in (*options, *servers, *self._records))]
            self._start("dnsmasq", command)
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    @property
    def asked(self):
        """Each name, as often as it was asked for."""
        return re.findall(r"query\[\w+\] (\S+)", (self._folder / "dnsmasq.log").read_text(errors="replace"))

    def _start_lists(self):
        if not self._lists:
            return []
        port, zones = free_port(), []
        for number, (zone, entries) in enumerate(self._lists.items()):
            (self._folder / f"{number}.zone").write_text("".join(f"{entry}\n" for entry in entries))
            zones.append(f"{zone}:{self._folder}/{number}.zone")
        self._start("rbldnsd", [program("rbldnsd"), "-n", "-b", f"127.0.0.1/{port}", *zones])
        return [f"server=/{zone.partition(':')[0]}/127.0.0.1#{port}" for zone in zones]

    def _start(self, name, command):
        log = self._folder / f"{name}.log"
        with log.open("a") as output:
            process = self._stack.enter_context(subprocess.Popen(command, stdout=output, stderr=output))
        self._stack.callback(process.kill)
        eventually(lambda: "started" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
