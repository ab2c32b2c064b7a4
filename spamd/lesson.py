"""The words that every layer uses for what is learned."""

from enum import StrEnum

HAM = "ham"
SPAM = "spam"
DAY = 86_400.0


class Source(StrEnum):
    """Where a lesson came from."""

    ADMIN = "admin"
    IMPORT = "import"
    REPORT = "report"
    REPLY = "reply"
    SILENCE = "silence"

    @property
    def is_inferred(self) -> bool:
        """Nobody stated the label, so any stated one replaces it."""
        return self in (Source.REPLY, Source.SILENCE)

    @property
    def overrides(self) -> bool:
        """It decides for copies of its message, whatever the model says."""
        return self in (Source.ADMIN, Source.REPORT)
