"""What one look at the table gives for a message."""

import msgspec

from spamd.features.vector import Features, Floats

UNSEEN = 0.03  # the familiarity of a feature that no ham has had


class Sums(msgspec.Struct, frozen=True, eq=False, gc=False):
    """What the site's lessons make of a message, for one label against the first."""

    log_ratios: Floats
    amounts: Floats  # what naive Bayes multiplies them by
    inputs: Floats  # of logistic regression
    weights: Floats
    bayes: float
    logistic: float
    together: float  # those two, as the blend weighs them

    @property
    def bayes_terms(self) -> Floats:
        return self.log_ratios * self.amounts

    @property
    def logistic_terms(self) -> Floats:
        return self.inputs * self.weights


class Reading(msgspec.Struct, frozen=True, eq=False, gc=False):
    features: Features
    columns: Floats  # the features' rows of the table, transposed
    counts: Floats  # for each label, how many lessons had each feature
    sums: list[Sums]  # for each label after the first

    def familiarity(self) -> float:
        """Up to 1: the mean of (n + UNSEEN) / (n + 1) over the features, where n lessons of ham had it."""
        values = self.features.values
        strange = values / (self.counts[0] + 1)
        return 1 - (1 - UNSEEN) * float(strange.dot(values) / (values.dot(values) or 1))
