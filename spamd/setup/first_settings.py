"""The settings that `spamd init` writes."""

import json
from collections.abc import Sequence


def settings_text(domains: Sequence[str], before_queue: bool) -> str:
    return f"""\
# `spamd settings` lists every setting with its default.
database: sqlite:////var/lib/spamd/spamd.db

# Users report to spam@ and ham@ in these domains.
domains: {json.dumps(list(domains), ensure_ascii=False)}

# Check SPF, DKIM and DMARC, through the resolvers in /etc/resolv.conf.
dns:
  resolvers: [system]

inbound:
  listen: "127.0.0.1:10025"
  relay: "smtp://127.0.0.1:10026"
  before_queue: {json.dumps(before_queue)}

outbound:
  listen: "127.0.0.1:10027"
  relay: "smtp://127.0.0.1:10028"
"""
