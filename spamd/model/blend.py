"""How the models' log-odds are weighed into one."""

import math

import msgspec

from spamd.config.learning import ModelSettings
from spamd.lesson import SPAM
from spamd.model.state import State

BAYES_WEIGHT = 0.4
BIAS = -0.7
# Log-odds given to ham while there are few lessons of it.
CAUTION = 3.0
CAUTION_OF_INFERRED = 12.0  # silence teaches the plainest ham first
CAUTION_OF_SKEW = 3.5  # if nearly all lessons are of other labels
UNTAUGHT = -30.0  # the log-odds of a further label that has no lesson


class Mix(msgspec.Struct, frozen=True, gc=False):
    """For one label against ham."""

    bayes: float
    logistic: float
    hint: float = 0.0
    bias: float = 0.0


def least_caution(state: State) -> float:
    """What the numbers of lessons call for. Calibration adds what their scores call for."""
    ham, *others = state.taught.tolist()
    inferred = 1 - state.stated.item(0) / max(1, ham)
    skew = max(0, sum(others) - ham) / max(1, sum(others) + ham)
    of_few = (CAUTION + CAUTION_OF_INFERRED * inferred) / math.sqrt(ham + 5)
    return float(of_few + CAUTION_OF_SKEW * skew**2 / max(1, ham) ** 0.25)


class Blend:
    def __init__(self, settings: ModelSettings, state: State, labels: tuple[str, ...]) -> None:
        self._state = state
        self._mixes = state.cached(self._calibrated)
        self.is_on = settings.use == "blend"
        alone = Mix(settings.use == "bayes", settings.use == "logistic")
        # Logistic regression learns what this mix gets wrong, so it makes up for the other two.
        self.plain = [Mix(BAYES_WEIGHT, 1.0, label == SPAM) if self.is_on else alone for label in labels[1:]]

    def mixes(self) -> list[Mix]:
        """The plain mixes, calibrated."""
        return self._mixes() if self.is_on else self.plain

    def _calibrated(self) -> list[Mix]:
        ham, *others = self._state.taught.tolist()
        bias, mixes = BIAS - least_caution(self._state), []
        for plain, taught, added in zip(self.plain, others, self._state.blend.T.tolist(), strict=True):
            if ham and taught:
                mixes.append(
                    Mix(plain.bayes + added[0], plain.logistic + added[1], plain.hint, bias + added[2])
                )
            else:  # one side alone tells nothing
                mixes.append(Mix(0, 0, plain.hint, 0 if plain.hint or len(others) == 1 else UNTAUGHT))
        return mixes
