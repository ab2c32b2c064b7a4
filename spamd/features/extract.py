"""An excerpt to its features."""

import numpy as np

from spamd.config.learning import FeatureSettings
from spamd.features.vector import Features
from spamd.mail.excerpt import Excerpt


class Extractor:
    def __init__(self, settings: FeatureSettings) -> None:
        self.settings = settings
        self.version = "0"

    def extract(self, excerpt: Excerpt) -> Features:
        data = excerpt.headers[:2500] + f"{excerpt.subject}\n{excerpt.text[:2000]}    ".encode()
        grams = np.ndarray((len(data) - 3,), "<u4", data, strides=(1,))
        keys = np.unique(grams * np.uint32(0x9E3779B1))
        return Features(keys, np.full(len(keys), len(keys) ** -0.5, np.float32))
