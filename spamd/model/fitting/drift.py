"""Noticing that the mail has changed under the model."""

from river.drift import ADWIN


class DriftDetector:
    """Watches how often the model has a lesson wrong. Importing it takes about a second."""

    def __init__(self) -> None:
        self._window = ADWIN()

    @property
    def error_rate(self) -> float:
        """The share of lessons that the model had wrong, since the last change."""
        return float(self._window.estimation)

    def update(self, was_right: bool) -> bool:
        """Whether this outcome shows that the error rate has risen."""
        before = self.error_rate
        self._window.update(float(not was_right))
        return bool(self._window.drift_detected) and self.error_rate > before
