"""Regular expressions that are compiled on first use.

Compiling all of them takes as long as reading some hundred messages, and one message needs few.
"""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags
        _ALL.append(self)

    def __getattr__(self, name: str) -> Any:
        method = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, method)
        return method


_ALL: list[_Lazy] = []


def compile_all() -> None:
    """For the daemon, which would rather pay at its start than in the middle of a message."""
    for pattern in _ALL:
        for method in ("match", "search", "findall", "sub", "split"):
            getattr(pattern, method)


def lazy(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """As `re.compile`, for callers of the pattern's own methods.

    >>> lazy("[0-9]+").findall("4 of 16")
    ['4', '16']
    """
    return cast("re.Pattern[AnyStr]", _Lazy(pattern, flags))
