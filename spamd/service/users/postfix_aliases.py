"""Whose mailboxes Postfix delivers an address to, by its own tables."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from spamd.config.postfix_tools import PostfixTools, words
from spamd.service.users.names import domain_of, normal

# In the order in which Postfix applies them to a recipient (ADDRESS_REWRITING_README).
_CANONICAL, _VIRTUAL = ("recipient_canonical_maps", "canonical_maps"), "virtual_alias_maps"
_PARAMETERS = (*_CANONICAL, _VIRTUAL, "alias_maps", "mydestination", "myorigin")
_TAKE_WHOLE_ADDRESSES = ("regexp:", "pcre:", "tcp:", "socketmap:")
_MAX_DEPTH = 10
_TOOL_SECONDS = 5.0


class PostfixAliases:
    """Raises Failure or OSError if a table cannot be read: without it, a catch-all would seem to take all."""

    def __init__(self, folder: Path) -> None:
        self._tools = PostfixTools(folder, _TOOL_SECONDS)
        self._main = {name: words(value) for name, value in self._tools.assignments("-x", *_PARAMETERS)}
        origin = "".join(self._main["myorigin"])  # Debian lets it name a file
        self._origin = (Path(origin).read_text() if origin.startswith("/") else origin).strip().lower()
        self._local_domains = {name.lower() for name in self._main["mydestination"]}

    def mailboxes(self, addresses: Collection[str]) -> dict[str, set[str]]:
        """For each address, where its mail ends. An account of this host is named without a domain."""
        ends = {address: {address} for address in addresses}
        for parameter in (*_CANONICAL, _VIRTUAL):
            ends = self._follow(ends, parameter)
        ends = {address: set(map(self._as_account, names)) for address, names in ends.items()}
        return self._follow(ends, "alias_maps")

    def _follow(self, starts: dict[str, set[str]], parameter: str) -> dict[str, set[str]]:
        """Looks up all the names of one depth together. A name that leads to itself is an end."""
        ends: dict[str, set[str]] = defaultdict(set)
        waiting = {(address, name) for address, names in starts.items() for name in names}
        for _ in range(_MAX_DEPTH):
            targets = self._targets({name for _, name in waiting}, parameter)
            steps = {(address, name, x) for address, name in waiting for x in targets.get(name, [name])}
            for address, name, target in steps:
                if target == name:
                    ends[address].add(name)
            waiting = {(address, x) for address, _, x in steps if x not in ends[address]}
        return ends

    def _targets(self, names: set[str], parameter: str) -> dict[str, list[str]]:
        is_local = parameter == "alias_maps"
        keys = {x: [x] if is_local else self._keys(x) for x in names if is_local != ("@" in x)}
        values: dict[str, str] = {}
        for table in self._main[parameter] if keys else ():
            count = 1 if table.startswith(_TAKE_WHOLE_ADDRESSES) else None
            values = self._tools.lookup({key for own in keys.values() for key in own[:count]}, table) | values
        found = {x: next((values[key] for key in own if key in values), "") for x, own in keys.items()}
        read = self._local_targets if is_local else self._virtual_targets
        return {name: list(read(name, value)) for name, value in found.items() if value}

    def _keys(self, address: str) -> list[str]:
        """virtual(5), "Table search order"."""
        local, _, domain = address.rpartition("@")
        is_ours = domain == self._origin or domain in self._local_domains
        return [address, *[local] * is_ours, f"@{domain}"]

    def _virtual_targets(self, name: str, value: str) -> Iterable[str]:
        for target in map(normal, words(value)):
            if target.startswith("@"):
                yield name.rpartition("@")[0] + target
            else:
                yield target if "@" in target else f"{target}@{self._origin}"

    def _local_targets(self, name: str, value: str) -> Iterable[str]:
        """aliases(5). Mail for a command or a file stays with the name that leads to it."""
        value = re.sub(r":include:\s*(/[^\s,\"]+)", lambda path: Path(path[1]).read_text(), value)
        value = re.sub(r"^\s*#.*", "", value, flags=re.MULTILINE)
        for target in re.findall(r'"[|/][^"]*"|[^\s,]+', value):
            is_name = not target.lstrip('"').startswith(("|", "/"))
            yield self._as_account(normal(target.removeprefix("\\"))) if is_name else name

    def _as_account(self, address: str) -> str:
        return address.rpartition("@")[0] if domain_of(address) in self._local_domains else address
