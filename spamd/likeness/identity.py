"""The very same message, wherever it was read. A teacher has one lesson for each identity."""

import hashlib
import re

from spamd.likeness.letters import squeeze
from spamd.mail.excerpt import Excerpt

_DATE = re.compile(rb"\n(?i:date):([^\n]*)")


def identity(excerpt: Excerpt) -> str:
    """Made of what no relay or mailbox changes. Trace fields are left out, as a milter sees fewer."""
    date = _DATE.search(b"\n" + excerpt.headers)
    named = (excerpt.message_id, excerpt.sender, excerpt.subject, *excerpt.attachments, *excerpt.links)
    named += tuple(excerpt.digests)
    content = (
        "\0".join(named).encode(),
        squeeze(date[1].decode("latin-1")) if date else b"",
        squeeze(excerpt.text),
    )
    return hashlib.sha256(b"\0".join(content)).hexdigest()[:32]
