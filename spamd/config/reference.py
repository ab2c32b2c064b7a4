"""The settings reference, generated from the settings themselves."""

import json
import textwrap
import typing
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from spamd.config.load import section_in
from spamd.config.section import Section
from spamd.config.settings import Label, Settings

PREAMBLE = """\
# Every setting of spamd, with its default. Your own file needs only what differs.
# This is the output of `spamd settings`.
"""


@dataclass(frozen=True, slots=True)
class Setting:
    path: str
    help: str
    default: Any
    is_group: bool
    is_example: bool  # it stands in a group that is off by default


def walk(defaults: Section | None = None, prefix: str = "", is_example: bool = False) -> Iterator[Setting]:
    defaults = defaults or Settings()
    for name, kind in typing.get_type_hints(type(defaults), include_extras=True).items():
        value, section, path = getattr(defaults, name), section_in(kind), prefix + name
        notes = (x.description for x in getattr(kind, "__metadata__", ()) if isinstance(x, msgspec.Meta))
        yield Setting(path, next(filter(None, notes), ""), value, isinstance(value, Section), is_example)
        if section:
            yield from walk(value or section(), f"{path}.", is_example or value is None)
        elif path == "labels":
            yield Setting("labels.newsletter", "", None, is_group=True, is_example=True)
            yield from walk(Label(), "labels.newsletter.", is_example=True)


def as_yaml() -> str:
    lines = [PREAMBLE.rstrip()]
    for setting in walk():
        indent = "  " * setting.path.count(".")
        lines += [] if indent else [""]
        lines += textwrap.wrap(
            setting.help, 100, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# "
        )
        value = "" if setting.is_group else " " + json.dumps(msgspec.to_builtins(setting.default))
        lines.append(f"{indent}{'# ' * setting.is_example}{setting.path.rpartition('.')[2]}:{value}")
    return "\n".join(lines) + "\n"
