"""What an MTA is told about a message or a report, by SMTP and through the milter alike."""

from typing import NamedTuple

from spamd.doors.listening.spool import Overflow
from spamd.failures import ReportRefused, TemporaryFailure


class Answer(NamedTuple):
    code: int  # RFC 5321 4.2.3
    status: str  # RFC 3463
    text: str


SPAM = Answer(550, "5.7.1", "Refused as spam")
OVERFLOWS = {
    Overflow.TOO_LARGE: Answer(552, "5.3.4", Overflow.TOO_LARGE.value),
    Overflow.NO_ROOM: Answer(452, "4.3.1", Overflow.NO_ROOM.value),
}


def answer_to_failure(error: Exception) -> Answer:
    """Only a report that can never teach is refused for good. The unexpected is always temporary."""
    if isinstance(error, ReportRefused):
        return Answer(550, "5.6.0", str(error))
    return Answer(451, "4.3.0", str(error) if isinstance(error, TemporaryFailure) else "Internal error")
