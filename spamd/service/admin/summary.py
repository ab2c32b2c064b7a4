"""A verdict in a sentence or two that an admin can pass on to a user."""

from collections.abc import Sequence

from spamd.lesson import HAM, SPAM
from spamd.mail.domains import link_domain
from spamd.service.admin.weighing import Clue
from spamd.service.scan.verdict import Reason

MOST_WORDS, MOST_OTHERS, STRONGEST = 3, 2, 6
_LONGEST_WORD = 40
_TELLING_POINTS = 1.5  # from which evidence about the sender is given as the cause

_FATES = {  # of a message that was judged to be spam; the empty one is of a message in a file
    "": "would be tagged as {}",
    "delivered": "was tagged as {}",
    "refused": "was refused as {}",
    "deferred": "was rated as {}",
    "trial": "would have been tagged as {}",
}
_WANTED = {"": "would not be tagged as spam", "delivered": "was not tagged as spam"}
_CAUSES = {
    Reason.UNTRAINED: "the filter knew too little to judge it",
    Reason.REPORTED: "it, or a message much like it, had been reported as {}",
    Reason.ALLOWED: "its sender is on the allow list",
    Reason.BLOCKED: "its sender is on the block list",
    Reason.EXEMPT: "mail for its recipient is exempt from filtering",
    Reason.GTUBE: "it has the GTUBE string, with which admins test a filter",
}
_HEADERS = {
    "from": "its sender",
    "subject": "its subject",
    "to": "how it is addressed",
    "cc": "how it is addressed",
    "reply-to": "its address for replies",
    "received": "the servers that it came through",
    "in-reply-to": "being a reply",
    "references": "being a reply",
}


def summary(label: str, is_junk: bool, reason: str, fate: str, clues: Sequence[Clue]) -> str:
    """The clues come strongest first. Only those on the verdict's side are named.

    >>> summary("spam", True, "model", "delivered", [Clue("word", "jackpot", 2), Clue("sign", "html", 1)])
    'This message was tagged as spam because it resembles known spam. What counted most: the word “jackpot” and HTML formatting.'
    """  # noqa: E501
    verdict = _FATES.get(fate, _FATES["deferred"]).format(label) if is_junk else _WANTED.get(fate)
    opening = f"This message {verdict or 'was not rated as spam'} because"
    if reason in _CAUSES:
        return f"{opening} {_CAUSES[Reason(reason)].format('wanted mail' if label == HAM else label)}."
    known = SPAM if label == SPAM else f"“{label}” mail"
    cause = f"it resembles known {known}" if is_junk else "too little in it points to spam"
    own_side = [x for x in clues if (x.points > 0) == is_junk][:STRONGEST]
    if of_sender := [x.text for x in own_side if x.kind == "sender" and abs(x.points) >= _TELLING_POINTS]:
        cause = "it " + _listed(of_sender[:MOST_OTHERS], ", and ")
    named = _named([x for x in own_side if x.kind != "sender"])
    lead = "What also counted" if of_sender else "What counted most" if is_junk else "In its favour"
    return f"{opening} {cause}." + (f" {lead}: {named}." if named else "")


def _named(clues: Sequence[Clue]) -> str:
    texts = [x.text for x in clues if x.kind in ("word", "subject") and _is_telling(x.text)]
    words = [f"“{x[:_LONGEST_WORD]}”" for x in {x.casefold(): x for x in texts}.values()][:MOST_WORDS]
    others = [*dict.fromkeys(_plainly(x) for x in clues if x.kind not in ("word", "subject"))][:MOST_OTHERS]
    if not words:
        return _listed(others)
    quoted = f"the word{'s' * (len(words) > 1)} {_listed(words)}"
    return _listed([quoted, *others], ", and " if len(words) > 1 else " and ")


def _is_telling(word: str) -> bool:
    """Words such as "the" count too, but would explain nothing to a reader."""
    return len(word) > 3 or not word.isascii()


def _plainly(clue: Clue) -> str:
    """A link is named by its domain alone, so that the sentence holds none to follow."""
    if clue.kind == "link":
        return f"a link to {link_domain(clue.text) or 'another site'}"
    if clue.kind == "header":
        return _HEADERS.get(clue.text.partition(":")[0].lower(), "traces of the program that sent it")
    return "its layout" if clue.kind == "markup" else clue.meaning


def _listed(items: Sequence[str], last: str = " and ") -> str:
    return last.join(filter(None, (", ".join(items[:-1]), *items[-1:])))
