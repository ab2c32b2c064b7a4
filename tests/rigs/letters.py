"""Small messages, written for these tests."""

import email
import email.policy
import random
from email.message import EmailMessage

USER = "user@example.com"
COLLEAGUE = "colleague@example.com"

HAM_WORDS = (  # noqa: SIM905
    "agenda minutes draft review lunch schedule budget quarter server patch release meeting room notes "
    "thanks attached figures project deadline holiday plan team report question answer tomorrow office"
).split()
SPAM_WORDS = (  # noqa: SIM905
    "winner prize claim casino bonus jackpot pills discount urgent million transfer guaranteed offer "
    "cheap luxury replica exclusive unsubscribe congratulations lottery investment profit miracle cash"
).split()
PITCH = (
    "Congratulations! Your address was drawn in our international lottery, and a prize of two million "
    "dollars is waiting for you. To release the funds, confirm your bank details within three days at "
    "http://prizes.example.net/claim and pay the small handling fee. Do not share this notice with anyone."
)


def letter(subject, text, sender="team@example.org", to=USER, number=0, **headers):
    message = EmailMessage(email.policy.SMTP)
    message["From"], message["To"], message["Subject"] = sender, to, subject
    message["Date"] = "Mon, 04 Jan 2027 09:00:00 +0000"
    message["Message-ID"] = f"<{number}.{len(text)}@{sender.partition('@')[2]}>"
    for name, value in headers.items():
        message[name.replace("_", "-")] = value
    message.set_content(text)
    return message.as_bytes()


def pitch(number=0, to=USER, text=PITCH):
    """One of a campaign: near copies that differ in their reference number."""
    return letter("You have won", f"{text}\nReference {number}\n", "awards@example.net", to, number)


def _made_of(words, number, sender, to):
    choose = random.Random(f"{sender}{number}").choices
    return letter(" ".join(choose(words, k=3)), " ".join(choose(words, k=60)), sender, to, number)


def ham(number, to=USER):
    return _made_of(HAM_WORDS, number, f"staff{number % 7}@example.org", to)


def spam(number, to=USER):
    return _made_of(SPAM_WORDS, number, f"deals@shop{number}.example", to)


def attached(*originals, sender=USER, to="spam@example.com"):
    """A forward with the originals as message/rfc822 parts, byte for byte."""
    head = f"From: {sender}\r\nTo: {to}\r\nSubject: Fwd: report\r\nMIME-Version: 1.0\r\n"
    head += 'Content-Type: multipart/mixed; boundary="=report="\r\n\r\n--=report=\r\n\r\nSee attached.\r\n'
    parts = [b"--=report=\r\nContent-Type: message/rfc822\r\n\r\n" + raw + b"\r\n" for raw in originals]
    return head.encode() + b"".join(parts) + b"--=report=--\r\n"


def inline(original, sender=USER, to="spam@example.com"):
    message = parse(original)
    quoted = f"From: {message['From']}\nSubject: {message['Subject']}\n\n{message.get_content()}"
    return letter(
        f"Fwd: {message['Subject']}", f"Look.\n\n----- Forwarded -----\n{quoted}", sender, to, 999_999
    )


def parse(raw):
    return email.message_from_bytes(raw, policy=email.policy.default)
