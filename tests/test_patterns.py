"""Python 3.11.2, which Debian 12 ships, mismatches a possessive repeat of a group (CPython gh-106052).

An atomic group, `(?>...)`, means the same and works. A possessive repeat of one character is sound.
"""

import ast
import importlib
import pkgutil
import re
import warnings
from pathlib import Path
from re import _parser

import pytest

import spamd
from spamd.mail.subjects import _tag_pattern

ROOT = Path(spamd.__file__).parent.parent
ONE_CHARACTER = {_parser.LITERAL, _parser.NOT_LITERAL, _parser.ANY, _parser.IN}


def has_possessive_group(node):
    match node:
        case (_parser.POSSESSIVE_REPEAT, (_, _, body)):
            return len(body) != 1 or body[0][0] not in ONE_CHARACTER
        case _parser.SubPattern() | list() | tuple():
            return any(map(has_possessive_group, node))
    return False


def is_unsound(pattern, flags=0):
    try:
        with warnings.catch_warnings(action="ignore"):
            return has_possessive_group(_parser.parse(pattern, flags))
    except re.error:  # a piece of a pattern, or no pattern at all
        text = pattern if isinstance(pattern, str) else pattern.decode("latin-1")
        return re.search(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+", text) is not None


def compiled_in(value, depth=2):
    if isinstance(value, re.Pattern):
        yield value
    elif depth and isinstance(value, dict | tuple | list | set | frozenset):
        for each in value.values() if isinstance(value, dict) else value:
            yield from compiled_in(each, depth - 1)


@pytest.mark.parametrize("repeat", ["*+", "++", "?+", "{1,3}+"])
def test_the_check_tells_a_group_from_a_character(repeat):
    for group in ("(?:ab)%s", "(a)%s", "x|(?=(?>(?:a|bc)%s))", "(?:y(?:ab)%s)*", "the end of one)%s"):
        assert is_unsound(group % repeat)
        assert is_unsound((group % repeat).encode())
    for single in ("a%s", "[ab)]%s", r"\)%s", "(?>(?:.%sb)*)"):
        assert not is_unsound(single % repeat)


def test_no_string_in_the_project_repeats_a_group_possessively():
    paths = [path for path in ROOT.glob("[!.]*/**/*.py") if path != Path(__file__).resolve()]
    assert ROOT / "spamd/mail/subjects.py" in paths
    unsound = [
        f"{path}:{node.lineno}"
        for path in paths
        if re.search(r"[*+?}]\+", source := path.read_text())
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes) and is_unsound(node.value)
    ]
    assert unsound == []


def test_no_pattern_that_is_put_together_repeats_a_group_possessively():
    names = [each.name for each in pkgutil.walk_packages(spamd.__path__, "spamd.")]
    modules = [importlib.import_module(name) for name in names if not name.endswith("__main__")]
    patterns = [pattern for module in modules for pattern in compiled_in(vars(module))]
    patterns += [_tag_pattern(()), _tag_pattern(("[SPAM] ", "SPAM "))]
    assert len(patterns) > 50
    assert [each.pattern for each in patterns if is_unsound(each.pattern, each.flags)] == []
