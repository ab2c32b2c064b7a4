"""Who sent a message to whom, as a door knows it."""

import msgspec


class Envelope(msgspec.Struct, frozen=True, gc=False):
    """Addresses come without angle brackets, and the null sender is empty."""

    sender: str = ""
    recipients: tuple[str, ...] = ()
    trusted: bool = False  # the door vouches that one of the site's users sent it
    login: str | None = None  # that user's login, where the protocol carries it
    queue_id: str = ""  # the MTA's, likewise
    originals: tuple[str, ...] = ()  # if given, for each recipient the address that the sender gave
    client: str = ""  # the address of the MTA's client, as the door was told it
