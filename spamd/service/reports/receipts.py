"""What a reporter is told."""

from dataclasses import dataclass

NOTHING_USABLE = (
    "Nothing to learn from. Open the message that was filtered wrongly, click Forward, "
    "and send it to this address with its text left in, or as an attachment"
)
TWO_LABELS = "A report goes to one feedback address. Forward the message again, to the right one only"
LURED = (
    "Not learned: that message directs answers to this address, which is a trick of spammers. "
    "If it is spam, forward it to the address for spam"
)
REVOKED = "This reporting address was revoked. Ask your mail administrator for a new one"
TOO_MANY = "Too many reports from you just now. Try again later"


@dataclass(frozen=True, slots=True)
class Receipt:
    text: str
    acknowledgement: tuple[str, bytes] | None = None  # recipient and message


def learned(label: str, ids: list[str | None]) -> str:
    """
    >>> learned("spam", ["0a1b", None])
    'Learned 2 messages as spam: 0a1b'
    """
    matched = " ".join(filter(None, ids))
    return f"Learned {len(ids)} message{'s' * (len(ids) != 1)} as {label}{': ' * bool(matched)}{matched}"


def acknowledgement(user: str, domain: str, text: str, now: float) -> tuple[str, bytes]:
    """Marked as automatic (RFC 3834 5), so that nothing answers it. It quotes nothing from the mail."""
    import textwrap
    from email import message, policy, utils

    mail = message.EmailMessage(policy.SMTP if user.isascii() else policy.SMTPUTF8)
    mail["From"] = f"Spam filter <postmaster@{domain}>"
    mail["To"] = user
    mail["Subject"] = "Your report to the spam filter"
    mail["Date"] = utils.formatdate(now)
    mail["Message-ID"] = utils.make_msgid(domain=domain)
    mail["Auto-Submitted"] = "auto-replied"
    mail.set_content(f"Thank you.\n\n{textwrap.fill(text)}\n")
    return user, mail.as_bytes()
