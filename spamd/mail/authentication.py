"""What our own MTA found out about the sender (RFC 8601)."""

import re

_COMMENT_OR_QUOTE = re.compile(r'\((?>(?:[^()\\]++|\\.|\([^()]*+\))*)\)?|"(?>(?:[^"\\]++|\\.)*)"?')
_RESULT = re.compile(r"\s*+([a-z-]{1,20}+)(?:/\d++)?\s*+=\s*+([a-z]{1,12})")
_DOMAIN = re.compile(r"\s(?:header\.(?:d|i|from)|smtp\.mailfrom)\s*+=\s*+(?:\S*@)?([\w.-]{1,253})")
_MAX_RESULTS = 12
_MAX_FIELDS = 40


def read_authentication(lines: list[bytes], authserv_id: str) -> tuple[str, ...]:
    """Such as "dkim=pass example.org", from fields that name our MTA and stand above every Received line.

    Whatever the sender wrote is below the MTA's Received line, so these cannot be forged, even where the MTA
    removes no field. Without such a line nothing is believed. The topmost field on a method decides it.
    """
    results: list[str] = []
    for line in lines[:_MAX_FIELDS]:
        start = line[:23].lower()
        if start.startswith(b"received:"):
            return tuple(dict.fromkeys(results))[:_MAX_RESULTS]
        if start == b"authentication-results:":
            decided = {result.partition("=")[0] for result in results}
            results += [
                text for method, text in _results(line[23:2000], authserv_id) if method not in decided
            ]
    return ()


def _results(value: bytes, authserv_id: str) -> list[tuple[str, str]]:
    # Comments and quoted strings can hold text that the sender chose.
    text = _COMMENT_OR_QUOTE.sub(_unquote_plain, value.decode("ascii", "replace").lower())
    server, *clauses = text.split(";")
    if server.split()[:1] != [authserv_id.lower()]:
        return []
    found = []
    for clause in clauses[:_MAX_RESULTS]:
        if result := _RESULT.match(clause):
            domain = _DOMAIN.search(clause)
            found.append((result[1], f"{result[1]}={result[2]}" + (f" {domain[1]}" if domain else "")))
    return found


def _unquote_plain(match: re.Match[str]) -> str:
    plain = re.fullmatch(r'"([\w.@+-]*)"', match[0])
    return plain[1] if plain else " " if match[0].startswith("(") else ""
