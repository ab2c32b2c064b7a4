"""Settings of the features and the model."""

from spamd.config.section import Section


class FeatureSettings(Section, frozen=True):
    pass


class ModelSettings(Section, frozen=True):
    pass


class SilenceSettings(Section, frozen=True):
    pass
