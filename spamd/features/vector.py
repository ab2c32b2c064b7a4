"""What the model sees of a message."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint32]
Floats = NDArray[np.float32]


@dataclass(frozen=True, slots=True, eq=False)
class Features:
    """A sparse vector. The high bits of a key choose its row in the model's table."""

    keys: Keys
    values: Floats  # what logistic regression multiplies its weights by
    counts: Floats | None = None  # what naive Bayes counts; None is one of each
