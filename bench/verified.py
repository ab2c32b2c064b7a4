"""Messages per CPU-second through the proxy: with no DNS, with checks of the sender, and with lists too.

python -m bench.verified [CORPUS] [--messages N]

Every message has an RSA-2048 signature, and passes SPF in the last of three includes. Each comes from a
domain and a client of its own, so the cache is cold in the first run and warm in the second.
"""

import argparse
import contextlib
import ipaddress
import smtplib
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import dkim

from bench.behind_postfix import sample
from bench.measuring import seconds_under_load, sink, tree
from tests.rigs.daemon import Daemon
from tests.rigs.letters import USER
from tests.rigs.name_server import NameServer, host, txt
from tests.rigs.opendkim import OpenDkim

NETWORK = ipaddress.ip_network("198.18.0.0/15")  # RFC 2544: for benchmarks
INCLUDES = " ".join(f"include:{number}.example.org" for number in range(3))
RECORDS = [
    "local=/#/",  # the corpus's own domains do not exist
    *(
        txt(
            f"{number}.example.org", "v=spf1 " + " ".join(f"ip4:192.0.{number}.{x}" for x in range(19)) + last
        )
        for number, last in enumerate(("", "", f" ip4:{NETWORK}"))
    ),
]
LISTS = {"addresses.example:ip4set": ["127.0.0.2"], "domains.example:dnset": ["test"]}


class Signed(NamedTuple):
    domain: str
    client: str
    raw: bytes

    def records(self, key: str) -> list[str]:
        return [
            host(f"out.{self.domain}", self.client),
            txt(self.domain, f"v=spf1 {INCLUDES} -all"),
            key.replace("example.org", self.domain),
        ]


def signed(mail: list[bytes], key: bytes) -> list[Signed]:
    """Less the few that cannot be signed."""
    found = []
    for number, raw in enumerate(mail, 1):
        raw, domain = raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw, f"site{number}.example"
        with contextlib.suppress(dkim.DKIMException):
            signature = dkim.sign(raw, b"rsa", domain.encode(), key, canonicalize=(b"relaxed", b"relaxed"))
            found.append(Signed(domain, str(NETWORK[number]), signature + raw))
    return found


def send(port: int, mail: Sequence[Signed]) -> None:
    with smtplib.SMTP("127.0.0.1", port, "mx.example.com", timeout=100) as client:
        client.ehlo()
        for domain, address, raw in mail:
            client.docmd("XFORWARD", f"ADDR={address} HELO=out.{domain}")
            client.sendmail(f"sender@{domain}", [USER], raw)


def measure(daemon: Daemon, mail: list[Signed]) -> str:
    with daemon:
        run = partial(seconds_under_load, tree(daemon.process.pid), partial(send, daemon.inbound), mail, 20)
        cold, warm = sum(run()), sum(run())
    newest = daemon.json("log")[0]["id"]
    checks = "; ".join(daemon.json("explain", newest)[0]["checks"])
    return f"{len(mail) / warm:.0f} messages per CPU-second ({len(mail) / cold:.0f} cold). {checks}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?")
    parser.add_argument("--messages", type=int, default=500)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sink() as relay:
        signer = OpenDkim(folder, "example.org")
        mail = signed(sample(options.corpus, options.messages), signer.key_file("rsa").read_bytes())
        daemon = Daemon(Path(folder, "site"), inbound={"relay": relay}).train()
        [key] = (x for x in signer.records if "=rsa._domainkey" in x)
        with NameServer(*RECORDS, *(x for each in mail for x in each.records(key)), lists=LISTS) as dns:
            lists = {"address_lists": ["addresses.example"], "domain_lists": ["domains.example"]}
            for name, more in {"no DNS": {}, "checks": {"resolvers": [dns.address]}, "lists": lists}.items():
                daemon.configure(dns=more)
                print(f"{name}: {measure(daemon, mail)}", flush=True)


if __name__ == "__main__":
    main()
