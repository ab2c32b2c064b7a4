"""TLS towards the MTA and towards the next hop. Where it is set, it is required and verified."""

import ssl

from spamd.config.listeners import Tls
from spamd.failures import BadSettings


def server_context(tls: Tls) -> ssl.SSLContext:
    context = _context(ssl.Purpose.CLIENT_AUTH, tls)
    if tls.ca:
        context.verify_mode = ssl.CERT_REQUIRED
    return context


def client_context(tls: Tls) -> ssl.SSLContext:
    """Without `ca`, the system's authorities vouch for the next hop."""
    return _context(ssl.Purpose.SERVER_AUTH, tls)


def _context(purpose: ssl.Purpose, tls: Tls) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(purpose, cafile=tls.ca)
        if tls.certificate:
            context.load_cert_chain(tls.certificate, tls.key, password="")  # never prompt for one
    except OSError as error:
        files = ", ".join(filter(None, (tls.certificate, tls.key, tls.ca)))
        raise BadSettings(
            f"cannot load the TLS files {files}: {error.strerror}. Each must be readable PEM with no password"
        ) from None
    # Python 3.13 turns this on. It refuses an authority without keyUsage, as `openssl req -x509` makes
    # them. The chain, the dates and the name are verified without it.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
