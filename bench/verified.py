"""Messages per CPU-second through the proxy: with no DNS, with checks of the sender, and with lists too.

python -m bench.verified [CORPUS] [--messages N]

Every message has an RSA-2048 signature, and passes SPF in the last of three includes. The cache is warm.
"""

import argparse
import contextlib
import smtplib
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import dkim

from bench.behind_postfix import sample
from bench.measuring import seconds_under_load, sink, tree
from tests.rigs.daemon import Daemon
from tests.rigs.letters import USER
from tests.rigs.name_server import NameServer, host, txt
from tests.rigs.opendkim import OpenDkim

CLIENT = "192.0.2.19"
RECORDS = [
    "local=/#/",  # the corpus's own domains do not exist
    host("out.example.org", CLIENT),
    txt("example.org", "v=spf1 include:0.example.org include:1.example.org include:2.example.org -all"),
    *(
        txt(f"{number}.example.org", "v=spf1 " + " ".join(f"ip4:192.0.{number}.{x}" for x in range(20)))
        for number in range(3)
    ),
]
LISTS = {"addresses.example:ip4set": ["127.0.0.2"], "domains.example:dnset": ["test"]}


def signed(mail: list[bytes], key: bytes) -> list[bytes]:
    """Less the few that cannot be signed."""
    found = []
    for raw in mail:
        raw = raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw
        with contextlib.suppress(dkim.DKIMException):
            found.append(
                dkim.sign(raw, b"rsa", b"example.org", key, canonicalize=(b"relaxed", b"relaxed")) + raw
            )
    return found


def send(port: int, raws: Sequence[bytes]) -> None:
    with smtplib.SMTP("127.0.0.1", port, "mx.example.com", timeout=100) as client:
        client.ehlo()
        for raw in raws:
            client.docmd("XFORWARD", f"ADDR={CLIENT} HELO=out.example.org")
            client.sendmail("sender@example.org", [USER], raw)


def measure(daemon: Daemon, mail: list[bytes]) -> str:
    with daemon:
        run = partial(seconds_under_load, tree(daemon.process.pid), partial(send, daemon.inbound), mail, 20)
        cold, warm = sum(run()), sum(run())
    newest = daemon.json("log")[0]["id"]
    checks = "; ".join(daemon.json("explain", newest)[0]["checks"])
    return f"{len(mail) / warm:.0f} messages per CPU-second ({len(mail) / cold:.0f} at first). {checks}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?")
    parser.add_argument("--messages", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sink() as relay:
        signer = OpenDkim(folder, "example.org")
        mail = signed(sample(options.corpus, options.messages), signer.key_file("rsa").read_bytes())
        daemon = Daemon(Path(folder, "site"), inbound={"relay": relay}).train()
        with NameServer(*RECORDS, *signer.records, lists=LISTS) as dns:
            lists = {"address_lists": ["addresses.example"], "domain_lists": ["domains.example"]}
            for name, more in {"no DNS": {}, "checks": {"resolvers": [dns.address]}, "lists": lists}.items():
                daemon.configure(dns=more)
                print(f"{name}: {measure(daemon, mail)}", flush=True)


if __name__ == "__main__":
    main()
