"""What one look at the table gives for a message."""

import msgspec

from spamd.features.vector import Features, Floats


class Sums(msgspec.Struct, frozen=True, eq=False, gc=False):
    """What the site's lessons make of a message, for one label against the first."""

    log_ratios: Floats
    amounts: Floats  # what naive Bayes multiplies them by
    inputs: Floats  # of logistic regression
    weights: Floats
    bayes: float
    logistic: float
    familiarity: float  # from 0 to 1: how much of the message the lessons of both labels have shown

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
    hints: float  # log-odds for spam, like the starter's
    starter: float
    handicap: float = 0.0  # log-odds taken off spam, if the features are those of a passage
