"""A body as DKIM hashes it (RFC 6376 3.4.3 and 3.4.4).

dkimpy makes this form all at once, for each signature anew, in quadratic time on a run of blanks.
"""

from collections.abc import Iterator

STEP = 1 << 16


def canonical_pieces(raw: bytes, start: int, relaxed: bool) -> Iterator[bytes]:
    """Each piece takes little work, and may be empty. Lines may end in LF alone."""
    undecided, line_ends, has_text = b"", 0, False
    for at in range(start, len(raw), STEP):
        is_last = at + STEP >= len(raw)
        piece = (undecided + raw[at : at + STEP] + b"\n" * is_last).replace(b"\r\n", b"\n")
        if relaxed:
            piece = _with_single_blanks(piece).replace(b" \n", b"\n")
        decided = piece.removesuffix(b"\r").removesuffix(b" ")  # a line end may follow
        undecided, text = piece[len(decided) :], decided.rstrip(b"\n")
        if text:  # empty lines count only once text follows them
            for done in range(0, line_ends, STEP):
                yield b"\r\n" * min(STEP, line_ends - done)
            line_ends, has_text = 0, True
        line_ends += len(decided) - len(text)
        yield text.replace(b"\n", b"\r\n")
    if has_text or not relaxed:
        yield b"\r\n"


def _with_single_blanks(text: bytes) -> bytes:
    text = text.replace(b"\t", b" ")
    while len(shorter := text.replace(b"  ", b" ")) < len(text):
        text = shorter
    return text
