"""What one look at the table gives for a message."""

import msgspec

from spamd.features.vector import Features, Floats
from spamd.model.blend import Mix
from spamd.model.padding import Opening


class Sums(msgspec.Struct, frozen=True, eq=False, gc=False):
    """What the two models make of a message, for one label against the first."""

    log_ratios: Floats
    amounts: Floats  # what naive Bayes multiplies them by
    inputs: Floats  # of logistic regression
    weights: Floats
    bayes: float
    logistic: float

    @property
    def bayes_terms(self) -> Floats:
        return self.log_ratios * self.amounts

    @property
    def logistic_terms(self) -> Floats:
        return self.inputs * self.weights

    def blended(self, mix: Mix, hint: float) -> float:
        return mix.bayes * self.bayes + mix.logistic * self.logistic + mix.hint * hint + mix.bias


Factors = tuple[Floats, Floats, Floats, Floats, float, float]  # the arguments of summed


def summed(
    ratios: Floats, amounts: Floats, inputs: Floats, weights: Floats, prior: float, bias: float
) -> Sums:
    bayes, logistic = float(ratios.dot(amounts)), float(inputs.dot(weights))
    return Sums(ratios, amounts, inputs, weights, bayes + prior, logistic + bias)


class Reading(msgspec.Struct, frozen=True, eq=False, gc=False):
    features: Features
    columns: Floats  # the features' rows of the table, transposed
    sums: list[Sums]  # for each label after the first
    opening: Opening | None = None  # set if the features are those of the opening alone

    def log_odds(self, mixes: list[Mix]) -> list[float]:
        hint = self.features.hints.total
        log_odds = [sums.blended(mixes[label], hint) for label, sums in enumerate(self.sums)]
        if self.opening:
            log_odds[0] -= self.opening.handicap
        return log_odds
