"""Where a message comes from and leads to. A lesson decides only for near copies that share it."""

import hashlib
from zlib import crc32

from spamd.likeness.pieces import other_pieces
from spamd.mail.domains import address_domain, link_domain, onward_domains
from spamd.mail.excerpt import Excerpt

SENDER_KEY_LENGTH = 8


def copy_key(excerpt: Excerpt) -> str:
    """What near copies must share, so that a clone with other links is no copy of the real thing."""
    domains = {x for link in excerpt.links for x in (link_domain(link), *onward_domains(link))}
    kinds = {name.rpartition(".")[2].lower() for name in excerpt.attachments if "." in name}
    key = "\n".join((address_domain(excerpt.sender), " ".join(sorted(domains)), " ".join(sorted(kinds))))
    key = "\n".join((key, *other_pieces(excerpt)))
    return sender_key(excerpt) + hashlib.sha256(key.encode()).hexdigest()[: 32 - SENDER_KEY_LENGTH]


def sender_key(excerpt: Excerpt) -> str:
    """How the copy key begins. It takes far less work, and rules out most mail."""
    return crc32(address_domain(excerpt.sender).encode()).to_bytes(SENDER_KEY_LENGTH // 2).hex()
