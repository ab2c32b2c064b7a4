"""Which of a message's files a piece of evidence came from."""

from spamd.features.evidence import Evidence
from spamd.features.signs import LURE, LURES
from spamd.mail.attachments.merging import findings_in
from spamd.mail.domains import link_domain
from spamd.mail.excerpt import Excerpt


def files_with(found: Evidence, excerpt: Excerpt) -> str:
    """Their names; empty if the body has it too."""
    if not excerpt.files or _is_in(found, excerpt.body_text, excerpt.body_links, 0):
        return ""
    names, end = [], len(excerpt.body_text)
    for name, finding in findings_in(excerpt):
        [text] = finding.texts
        start = end + bool(end and text)  # a line feed lies between two texts
        is_its_sign = found.kind == "sign" and finding.signs & (LURES if found.text == LURE else {found.text})
        if is_its_sign or _is_in(found, text, tuple(finding.links), start):
            names.append(name)
        end = start + len(text)
    return ", ".join(names)


def _is_in(found: Evidence, text: str, links: tuple[str, ...], start: int) -> bool:
    match found.kind:
        case "text":
            return any(start <= at < start + len(text) for at, _ in found.spans)
        case "link":
            return found.text in links or found.text in text
        case "sign":
            return any(found.text == f"link to {link_domain(link)}" for link in links)
    return False
