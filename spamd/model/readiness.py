"""A model with no starter has no opinion of its own, and tags nothing until it knows both classes."""

from spamd.lesson import HAM, SPAM

OF_EACH = 10


def needs(has_starter: bool, ham: float, others: float) -> dict[str, int]:
    """How many more lessons are needed, given those in force of ham and of all other labels.

    >>> needs(False, 4, 25)
    {'ham': 6, 'spam': 0}
    """
    least = 0 if has_starter else OF_EACH
    return {HAM: max(0, least - round(ham)), SPAM: max(0, least - round(others))}
