"""Reads the YAML file, and says what is wrong with it by line."""

import re
import typing
from pathlib import Path
from typing import Any

import msgspec
import yaml

from spamd.config.section import Section
from spamd.config.settings import Settings
from spamd.failures import BadSettings

DEFAULT_PATH = Path("/etc/spamd/spamd.yaml")
MAX_BYTES = 8 << 20
_PLAIN_WORDS = {
    "`int`": "a whole number",
    "`float`": "a number",
    "`float | null`": "a number",
    "`bool`": "true or false",
    "`str`": "text",
    "`str | null`": "text",
    "`array`": "a list such as [one, two]",
    "`object`": "a group of `name: value` lines",
    "`object | null`": "a group of `name: value` lines",
}


def load_settings(path: Path | None) -> Settings:
    """With no path, the default file if there is one, else the defaults."""
    if path is None and not DEFAULT_PATH.exists():
        return Settings()
    path = path or DEFAULT_PATH
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadSettings(
            f"{path}: {error.strerror}. Name a file with --config, or run `spamd init`"
        ) from None
    if len(data) > MAX_BYTES:
        raise BadSettings(f"{path} is larger than {MAX_BYTES >> 20} MiB, so it is not a configuration")
    try:
        return _parse(data)
    except _Mistake as mistake:
        raise BadSettings(f"{path} line {mistake.line + 1}: {mistake}") from None


class _Mistake(Exception):
    def __init__(self, line: int, text: str) -> None:
        super().__init__(text)
        self.line = line


def _parse(data: bytes) -> Settings:
    try:
        root = yaml.compose(data, yaml.SafeLoader)
        return _convert(root, Settings, "") if root else Settings()
    except yaml.MarkedYAMLError as error:
        hint = "Indent with spaces, not tabs" if "\\t" in str(error.problem) else "Check indents and quotes"
        if "\xa0".encode() in data:
            hint = "The file has no-break spaces, as text from a web page does. Type plain ones"
        mark = error.problem_mark
        raise _Mistake(mark.line if mark else 0, f"not valid YAML: {error.problem}. {hint}") from None
    except yaml.YAMLError:
        raise _Mistake(0, "not text in UTF-8 or UTF-16. Save it as UTF-8") from None
    except RecursionError:
        raise _Mistake(0, "nested too deeply to be a configuration") from None


def _convert(node: yaml.Node, kind: Any, name: str) -> Any:
    """Converts from the leaves up, so that each mistake is found at its own node."""
    section = section_in(kind)
    is_map = typing.get_origin(_bare(kind)) is dict
    value: Any
    if isinstance(node, yaml.MappingNode) and (section or is_map):
        value = {}
        hints = typing.get_type_hints(section, include_extras=True) if section else {}
        for key_node, child in node.value:
            key = str(key_node.value).lower()
            path = f"{name}.{key}" if name else key
            if section and key not in hints:
                raise _Mistake(key_node.start_mark.line, _unknown(path))
            if key in value:
                raise _Mistake(key_node.start_mark.line, f'"{path}" is set twice. Keep one')
            value[key] = _convert(child, hints[key] if section else typing.get_args(_bare(kind))[1], path)
    else:
        value = yaml.constructor.SafeConstructor().construct_document(node)
        if value is None and (is_map or _bare(kind) is section):
            value = {}  # a heading whose lines are all commented out
        elif typing.get_origin(_bare(kind)) is tuple and not isinstance(value, list | dict):
            value = re.findall(r"[^\s,;]+", "" if value is None else str(value))
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise _Mistake(_culprit(node, str(error)).start_mark.line, _explain(name, error)) from None


def _culprit(node: yaml.Node, complaint: str) -> yaml.Node:
    """A group's own checks quote the value that they refuse."""
    leaves = [child for _, child in node.value] if isinstance(node, yaml.MappingNode) else []
    leaves += [item for child in leaves if isinstance(child, yaml.SequenceNode) for item in child.value]
    quoted = re.findall(r"""["']([^"']*)["']""", complaint)[:1]
    return next((x for x in leaves if isinstance(x, yaml.ScalarNode) and x.value in quoted), node)


def _bare(kind: Any) -> Any:
    return typing.get_args(kind)[0] if typing.get_origin(kind) is typing.Annotated else kind


def section_in(kind: Any) -> type[Section] | None:
    """The Section that a setting's type names, plain or optional."""
    kind = _bare(kind)
    options = (kind,) if typing.get_origin(kind) in (None, dict, tuple) else typing.get_args(kind)
    return next((x for x in options if isinstance(x, type) and issubclass(x, Section)), None)


def _explain(name: str, error: msgspec.ValidationError) -> str:
    text = str(error).partition(" - at `")[0]
    if ", got `" in text and text.startswith("Expected `str"):
        is_port = name.endswith(".listen")
        text = (
            'Write HOST:PORT, as in "127.0.0.1:10025"'
            if is_port
            else "Expected text. Put the value in quotes"
        )
    if name == "database":
        text = "Write sqlite:////PATH or postgresql+psycopg://USER@HOST/NAME"
    text = text.partition(", got `")[0]
    for term, words in _PLAIN_WORDS.items():
        text = text.replace(term, words)
    return f'"{name}": {text}' if name else text


def _unknown(path: str) -> str:
    import difflib

    from spamd.config.reference import walk

    known = [setting.path for setting in walk()]
    leaf = path.rpartition(".")[2]
    siblings = {x.rpartition(".")[2]: x for x in known if x.rpartition(".")[0] == path.rpartition(".")[0]}
    close = (
        [siblings[x] for x in difflib.get_close_matches(leaf, siblings, n=1, cutoff=0.7)]
        or [x for x in known if x.rpartition(".")[2] == leaf or x == path]
        or difflib.get_close_matches(path, known, n=1)
    )
    if close and close[0] == path:
        return f'write "{path}" as a heading with an indented line under it, not with a dot'
    advice = f'Did you mean "{close[0]}"?' if close else "`spamd settings` lists them all"
    return f'unknown setting "{path}". {advice}'
