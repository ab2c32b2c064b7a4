"""What stands in for the signature of a message that has too little text for one."""

from spamd.likeness.letters import squeeze
from spamd.mail.excerpt import Excerpt


def gist(excerpt: Excerpt) -> bytes:
    return squeeze(excerpt.subject + excerpt.text + "".join(excerpt.digests))
