"""The term for who sent a message: a weight for each piece of evidence, apart from what the message says."""

import math

from spamd.features.origin import Origin, Piece
from spamd.model.state import State

PRIOR_LESSONS = 3.0  # what the prior is worth, in lessons of the class in which a piece is rarer
GROWTH = 0.7  # log-odds by which lessons can strengthen a piece
MOST = 2.0  # for spam. It is under the threshold, so that no piece tags mail alone
FULL_DISGUISE = 3.0  # log-odds of disguise at which good words count for nothing


class SenderWeights:
    """A weight is the log of how much more often spam had the piece than ham. Its prior is pseudo-counts.

    Only lessons on which its check was made are counted, and the class with more of those is scaled down to
    the other. So while one class has none, the weight stays at its prior. Lessons can weaken a piece to
    nothing, but not reverse it: reports are a sample of mistakes, in which good signs go with spam.
    """

    def __init__(self, state: State) -> None:
        self._counts = state.senders

    def count(self, origin: Origin, label: int, amount: float) -> None:
        """Labels after ham and spam are not counted."""
        for key in (*origin.questions, *(piece.key for piece in origin.pieces)) if label < 2 else ():
            place = key % len(self._counts), label
            self._counts[place] = max(0, self._counts[place] + amount)

    def terms(self, origin: Origin, of_text: float, of_lessons: float) -> dict[Piece, float]:
        """What each piece adds to the log-odds for spam.

        An impostor copies good mail, so a sign of disguise also cancels a share of the credit for the text.
        An alibi cancels what the site's lessons hold against the text, as far as it keeps its weight.
        """
        terms = {piece: self.weight(piece, origin.has_priors) for piece in origin.pieces}
        disguise = sum(weight for piece, weight in terms.items() if piece.is_disguise)
        for piece, weight in terms.items():
            if piece.is_disguise:
                terms[piece] += max(0.0, -of_text) * weight / max(disguise, FULL_DISGUISE)
            elif piece.is_alibi:
                terms[piece] -= max(0.0, of_lessons) * min(1, weight / piece.prior)
        return terms

    def weight(self, piece: Piece, has_prior: bool = True) -> float:
        asked_ham, asked_spam = self._counts[piece.question % len(self._counts)].tolist()
        ham, spam = self._counts[piece.key % len(self._counts)].tolist()
        prior, fewer = piece.prior * has_prior, min(asked_ham, asked_spam)
        if fewer <= 0:
            return prior
        spam = spam * fewer / asked_spam + PRIOR_LESSONS * math.exp(max(prior, 0))
        ham = ham * fewer / asked_ham + PRIOR_LESSONS * math.exp(max(-prior, 0))
        lowest, highest = (
            (0.0, min(piece.prior + GROWTH, MOST)) if piece.prior > 0 else (piece.prior - GROWTH, 0.0)
        )
        return min(max(math.log(spam / ham), lowest), highest)
