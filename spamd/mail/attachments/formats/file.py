"""What a parser is given."""

from typing import NamedTuple

MAX_INNER_BYTES = 8 << 20  # of a file that is unpacked from another


class File(NamedTuple):
    data: bytes
    name: str = ""
    charset: bytes = b""


PAUSE = File(b"")  # yielded before a step that may take too long, so that the finding is saved
