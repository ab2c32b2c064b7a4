"""Refuses a listed name that no mail could match, since it would do nothing and nobody would know."""

import functools
import re
from collections.abc import Iterable, Mapping
from typing import Any

_LABEL = r"(?:[a-z0-9_-]|[^\x00-\x7f\s])+"
_HOST = rf"(?:{_LABEL}\.)*(?!\d+\.?(?:>|\Z)){_LABEL}\.?"
_LOCAL_PART = r'(?:"[^"]+"|[^\s@*,;<>"]+)'
_ADDRESS = rf"<?{_LOCAL_PART}@(?:{_HOST}|\[[\w.:]+\])>?"
_DOMAIN = rf"\*?@?\*?\.?{_HOST}"  # also as @example.com, .example.com or *@example.com


def check_senders(setting: str, entries: Iterable[str]) -> None:
    advice = "Write user@example.com, or example.com for a domain with its subdomains"
    for entry in entries:
        if re.fullmatch(r"[\[\d./\]]+|[\[\da-f:./\]]*:[\da-f:./\]]*", entry, re.IGNORECASE):
            advice = "List a client's IP address with `spamd allow` or `spamd block`"
        elif is_address_or_domain(entry):
            continue
        raise ValueError(f'"{entry}" in {setting} is not a mail address or a domain. {advice}')


def is_address_or_domain(entry: str) -> bool:
    return _fits(f"{_ADDRESS}|{_DOMAIN}", entry) and not _is_mere_word(entry)


def check_own_domains(entries: Iterable[str]) -> None:
    for entry in entries:
        if not _fits(_DOMAIN, entry):
            raise ValueError(f'"{entry}" in domains is not a domain. Write it as example.com')


def check_local_parts(setting: str, entries: Iterable[str]) -> None:
    for entry in entries:
        if "+" in entry or not _fits(f"{_LOCAL_PART}@?|{_ADDRESS}", entry):
            raise ValueError(
                f'"{entry}" in {setting} cannot take reports. Write a name such as junk, or '
                "junk@example.com, without a +"
            )


def check_alias_names(aliases: Mapping[str, str | tuple[str, ...]]) -> None:
    targets = (name for x in aliases.values() for name in ([x] if isinstance(x, str) else x))
    for entry in (*aliases, *targets):
        if not _fits(rf"{_ADDRESS}|@{_HOST}|[^@*,]+", entry):
            raise ValueError(
                f'"{entry}" in aliases is not one address, one login or one @domain. '
                "Write several readers as a list, in [brackets]"
            )


def _fits(pattern: str, entry: str) -> bool:
    return len(entry) <= 320 and re.fullmatch(pattern, entry.strip(), re.IGNORECASE) is not None


def _is_mere_word(entry: str) -> bool:
    """It has no @ and no dot, and is no top-level domain either."""
    if "@" in entry or "." in entry or entry.lower() == "localhost":
        return False
    return _known_suffixes().publicsuffix(f"a.{entry}") is None


@functools.cache
def _known_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_unknown=False)
