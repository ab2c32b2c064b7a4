"""What `spamd init` writes and prints."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from spamd.config.addresses import parse_listen, parse_relay
from spamd.config.settings import Settings

_HERE = Path(__file__).parent
# A wheel carries the snippets inside this package; a checkout has them under config/.
_SNIPPETS = _HERE / "postfix" if (_HERE / "postfix").is_dir() else _HERE.parents[1] / "config/postfix"


def settings_text(domains: Sequence[str], before_queue: bool) -> str:
    return f"""\
# `spamd settings` lists every setting with its default.
database: sqlite:////var/lib/spamd/spamd.db

# Users report to spam@ and ham@ in these domains.
domains: {json.dumps(list(domains), ensure_ascii=False)}

inbound:
  listen: "127.0.0.1:10025"
  relay: "smtp://127.0.0.1:10026"
  before_queue: {json.dumps(before_queue)}

outbound:
  listen: "127.0.0.1:10027"
  relay: "smtp://127.0.0.1:10028"
"""


def postfix_lines(settings: Settings) -> str:
    """The guide's lines, with these settings' ports and feedback addresses."""
    inbound, outbound = settings.inbound, settings.outbound
    lines = (_SNIPPETS / f"{'before' if inbound.before_queue else 'after'}-queue.master.cf").read_text()
    places = {"10026": parse_relay(inbound.relay)[1], "10028": parse_relay(outbound.relay)[1]}
    places |= {
        port: parse_listen(x.listen) for port, x in (("10025", inbound), ("10027", outbound)) if x.listen
    }

    def our_place(match: re.Match[str]) -> str:
        place = places.get(match[2])
        if place is None or place.path:
            return match[0]
        return f"[{place.host}]:{place.port}" if match[1] else str(place)

    accepted = ",".join(f"{name if '@' in name else name + '@'}=OK" for name in settings.feedback_names)
    lines = re.sub(r"inline:\{.*?\}", lambda _: f"inline:{{{accepted}}}", lines)
    return re.sub(r"(\[)?127\.0\.0\.1\]?:(\d+)", our_place, lines)
