"""What `spamd init` writes and prints."""

import json
from collections.abc import Sequence
from pathlib import Path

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


def postfix_lines(before_queue: bool) -> str:
    return (_SNIPPETS / f"{'before' if before_queue else 'after'}-queue.master.cf").read_text()
