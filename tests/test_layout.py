"""The shape of the source, and the pages that describe it."""

import re
from collections import Counter

import pytest

from tests.rigs.outside import PROJECT

SOURCE = PROJECT / "spamd"


@pytest.mark.parametrize("page", ["docs/architecture.md", "CONTRIBUTING.md"])
def test_every_file_that_a_page_names_exists(page):
    named = re.findall(r"`([\w./-]+(?:\.py|\.md|\.toml|/))`", (PROJECT / page).read_text())
    assert named
    assert [x for x in named if not (SOURCE / x).exists() and not (PROJECT / x).exists()] == []


def test_no_class_name_is_defined_twice():
    texts = [path.read_text() for path in SOURCE.rglob("*.py")]
    names = Counter(name for text in texts for name in re.findall(r"^class ([A-Z]\w*)", text, re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_package_has_more_than_fifteen_modules():
    sizes = Counter(path.parent for path in SOURCE.rglob("*.py") if path.name != "__init__.py")
    assert [package for package, size in sizes.items() if size > 15] == []
