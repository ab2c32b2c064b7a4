import re
import sys

import pytest

from spamd.config.learning import FeatureSettings


def test_only_a_stemmer_needs_the_extra_and_its_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "snowballstemmer", None)
    assert FeatureSettings().stemmer is None
    with pytest.raises(ValueError, match=re.escape("pip install '.[stemming]'")):
        FeatureSettings(stemmer="english")
