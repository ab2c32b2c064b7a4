"""The words that every layer uses for what is learned."""

from enum import StrEnum

HAM = "ham"
SPAM = "spam"
DAY = 86_400.0


class Source(StrEnum):
    """Where a lesson came from. It is stated (by the admin or in a report), imported or inferred."""

    ADMIN = "admin"
    IMPORT = "import"
    REPORT = "report"
    REPLY = "reply"
    SILENCE = "silence"

    @property
    def is_inferred(self) -> bool:
        """Nobody gave the label, so an imported or a stated one replaces it."""
        return self in (Source.REPLY, Source.SILENCE)

    @property
    def overrides(self) -> bool:
        """It is stated, and so decides for copies of its message, whatever the model says."""
        return self in (Source.ADMIN, Source.REPORT)
