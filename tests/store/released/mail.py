"""The mail of the sample site. The release runs this too, so it uses only the rigs that the release has."""

from tests.rigs import letters

KEY, REVOKED_KEY, FRIEND = "a" * 26, "b" * 26, "friend@example.net"
NOTE = "Dear customer, here is the statement of your account. Please look it over within thirty days."


def with_page(number, sender, text=NOTE):
    message = letters.parse(letters.letter("Statement", NOTE, sender, number=number))
    message.add_attachment(f"<p>{text} {number}".encode(), "text", "html", filename="statement.html")
    message.set_boundary("statement")
    return message.as_bytes()


def statement(number):
    """Reported before the upgrade."""
    return with_page(number, "accounts@statements.example")


def reminder(number):
    """Only remembered."""
    return with_page(number, "billing@reminders.example")
