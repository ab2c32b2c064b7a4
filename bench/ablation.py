"""What each group of features and each part of the model is worth.

    python -m bench.ablation CORPORA PART

Scores each message and then learns it, once with the default settings and once without each part.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from bench.unseen import mail_of, options, settings_without
from spamd.config.learning import FeatureSettings, ModelSettings
from spamd.features.extract import Extractor
from spamd.features.starter import TEXT_FEATURES
from tests.rigs.classroom import Classroom, heading, row


def variants(features: FeatureSettings) -> Iterator[tuple[str, FeatureSettings, ModelSettings]]:
    """The starter needs all groups of text, so one of those is left out together with `hints`."""
    model = ModelSettings()
    yield "nothing", features, model
    yield "`padding_guard`", replace(features, padding_guard=False), model
    yield "`replay`", features, ModelSettings(replay=0)
    yield "`hints`", replace(features, hints=False), model
    for group in features.groups:
        is_text, others = group in TEXT_FEATURES.groups, tuple(x for x in features.groups if x != group)
        yield "`hints`, " * is_text + f"`{group}`", replace(features, groups=others, hints=not is_text), model


if __name__ == "__main__":
    given = options(__doc__)
    mail = mail_of(given.corpora, given.part)
    heading("Left out", "(1-ROCA)%", "Cost")
    for name, features, model in variants(settings_without(given.corpora, given.part).features):
        extractor = Extractor(features)
        room = Classroom(model, typical=extractor.typical_good_mail)
        found = room.examine([(x.label, extractor.extract(x.excerpt)) for x in mail], learning=True)
        row(name, f"{found.roca_error_percent:.3f}", f"{found.cost:.1f}")
