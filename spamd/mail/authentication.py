"""What our own MTA found out about the sender (RFC 8601)."""

import re

from spamd.mail.headers import is_inside_hop

_COMMENT_OR_QUOTE = re.compile(r'\((?>(?:[^()\\]++|\\.|\([^()]*+\))*)\)?|"(?>(?:[^"\\]++|\\.)*)"?')
_RESULT = re.compile(r"\s*+([a-z-]{1,20}+)(?:/\d++)?\s*+=\s*+([a-z]{1,12})")
_DOMAIN = re.compile(r"\s(?:header\.(?:d|i|from)|smtp\.mailfrom)\s*+=\s*+(?:\S*@)?([\w.-]{1,253})")
_MAX_RESULTS = 12


def read_authentication(lines: list[bytes], authserv_id: str) -> tuple[str, ...]:
    """Such as "dkim=pass example.org", from fields that name our MTA and stand by its Received line.

    The topmost field that speaks of a method decides it, so a forged one further down adds nothing.
    """
    results: list[str] = []
    hops = fields = 0
    for line in lines:
        start = line[:23].lower()
        if start.startswith(b"received:") and (hops or not is_inside_hop(line)):
            hops += 1
        elif start == b"authentication-results:":
            decided = {result.partition("=")[0] for result in results}
            results += [
                text for method, text in _results(line[23:2000], authserv_id) if method not in decided
            ]
            fields += 1
        if hops > 1 or fields >= _MAX_RESULTS:
            break
    return tuple(dict.fromkeys(results))[:_MAX_RESULTS]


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
