"""The filter's classifier as a river estimator, with no daemon and no database."""

import math
from collections import deque
from collections.abc import Hashable, Mapping, Sequence
from email.message import Message
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from river import base

from spamd.config.load import load_settings
from spamd.config.settings import Settings
from spamd.features.extract import Extractor
from spamd.features.vector import Features, from_mapping, joined
from spamd.lesson import HAM, SPAM, Source
from spamd.mail.excerpt import Excerpt
from spamd.model.learner import Example, Learner
from spamd.model.model import Model
from spamd.service.scan.reading import Reader

Input = bytes | Message | str | Mapping[Any, Any]

KEPT = 1000  # examples of each label, for rehearsal and for starting over when a label is added
_LARGEST = 1e9  # the model multiplies values, and must stay within float32


class Classifier(base.Classifier):  # type: ignore[misc]
    """Naive Bayes and logistic regression, blended, learning one example at a time.

    An example is a raw message (`bytes` or `email.message.Message`), a text (`str`), or a dict of
    real-valued features, in which any strings are read as text.

    Parameters
    ----------
    labels
        All labels, the harmless one first. If None, they are taken as they come.
    config
        The path of a spamd configuration. If None, the defaults.
    features
        Settings that replace those of the configuration's `features` section.
    model
        The same for its `model` section.

    Examples
    --------
    Teach it, and ask:

    >>> classifier = Classifier()
    >>> for _ in range(20):
    ...     classifier.learn_one("The minutes of our meeting are attached", "ham")
    ...     classifier.learn_one(b"Subject: Winner!\\n\\nClaim your prize today", "spam")
    >>> classifier.predict_one("Your prize is waiting, winner")
    'spam'

    The textbook models are settings. This is multinomial naive Bayes on word counts. There are three
    types, and one more for the unseen, so "win" has (2 + 1) / (3 + 4) under spam and 1 / (1 + 4) under ham:

    >>> bayes = Classifier(model={"use": "bayes", "bayes": "multinomial", "smoothing": 1})
    >>> bayes.learn_one({"win": 2, "cash": 1}, "spam")
    >>> bayes.learn_one({"lunch": 1}, "ham")
    >>> round(bayes.predict_proba_one({"win": 1})["spam"], 4), round((3 / 7) / (3 / 7 + 1 / 5), 4)
    (0.6818, 0.6818)

    It takes the place of any of river's classifiers:

    >>> from river import datasets, evaluate, metrics, preprocessing
    >>> logistic = Classifier(model={"use": "logistic", "steps": "fixed", "rate": 0.01, "replay": 0})
    >>> pipeline = preprocessing.StandardScaler() | logistic
    >>> evaluate.progressive_val_score(datasets.Phishing(), pipeline, metrics.Accuracy())
    Accuracy: 89.35%
    """

    def __init__(
        self,
        labels: Sequence[Hashable] | None = None,
        config: str | Path | None = None,
        features: Mapping[str, Any] | None = None,
        model: Mapping[str, Any] | None = None,
    ) -> None:
        self.labels, self.config, self.features, self.model = labels, config, features, model
        if labels is not None and not 2 <= len(set(labels)) == len(labels):
            raise ValueError("labels must be two or more, all different")
        settings = Settings() if config is None else load_settings(Path(config))
        self._settings = msgspec.structs.replace(
            settings, features=_changed(settings.features, features), model=_changed(settings.model, model)
        )
        self._labels = list(labels or ())
        self._count = 0
        self._kept: dict[int, Features] = {}  # by position
        self._positions: dict[Hashable, deque[int]] = {}  # by label
        self._build()

    def _build(self) -> None:
        """The model has hints for the label that it knows as spam, and calls the first one ham."""
        names = [SPAM if label == SPAM else str(place) for place, label in enumerate(self._labels)]
        self._read, self._extractor = Reader(self._settings), Extractor(self._settings.features)
        self._model = Model(self._settings.model, (HAM, *(names[1:] or ["1"])))
        self._learner = Learner(self._model, self._kept.get, self._extractor.typical_good_mail)

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: Input, y: Hashable) -> None:
        features = self._extract(x)
        if y not in self._labels:
            self._add_label(y)
        self._count += 1
        self._kept[self._count] = features
        positions = self._positions.setdefault(y, deque())
        positions.append(self._count)
        self._learn(self._count, y)
        if len(positions) > KEPT:
            del self._kept[positions.popleft()]

    def predict_proba_one(self, x: Input, **_: Any) -> dict[Hashable, float]:
        """Empty until a label is known."""
        log_odds = np.array(self._model.score(self._extract(x)).log_odds[: len(self._labels)])
        odds = np.exp(log_odds - log_odds.max(initial=0))
        return dict(zip(self._labels, (odds / odds.sum()).tolist(), strict=True))

    def _learn(self, position: int, label: Hashable) -> None:
        name = self._model.labels[self._labels.index(label)]
        self._learner.learn(Example(position, 0.0, self._kept[position], name, Source.ADMIN, None))

    def _add_label(self, label: Hashable) -> None:
        """The model's table has a fixed number of columns, so a further label means learning anew."""
        if self.labels is not None:
            raise ValueError(f"{label!r} is not one of the labels {self.labels!r}")
        if len(self._kept) < self._count:
            raise ValueError(f"the label {label!r} comes too late. Name all labels with labels=")
        is_truth = isinstance(label, bool | np.bool_)
        pair = (False, True) if is_truth else (HAM, SPAM) if label in (HAM, SPAM) else (label,)
        self._labels = sorted(dict.fromkeys([*self._labels, *pair]), key=lambda x: x not in (HAM, False))
        self._build()
        label_at = {position: y for y, positions in self._positions.items() for position in positions}
        for position in self._kept:
            self._learn(position, label_at[position])

    def _extract(self, x: Input) -> Features:
        match x:
            case Message():
                return self._extract(x.as_bytes())
            case bytes():
                return self._extractor.extract(self._read(x))
            case str():
                return self._extractor.extract(Excerpt(text=x.encode(errors="replace").decode()))
            case Mapping():
                named = sorted(((str(name), value) for name, value in x.items()), key=lambda item: item[0])
                texts = [value for _, value in named if isinstance(value, str)]
                numbers = _numbers({name: v for name, v in named if not isinstance(v, str | None)})
                if not texts:
                    return numbers
                text = self._extract("\n".join(texts))
                return joined((text, numbers)) if len(numbers.keys) else text
        raise TypeError(f"an example is bytes, a Message, a str or a dict, not {type(x).__name__}")

    def __getstate__(self) -> dict[str, Any]:
        """The model's arrays are views of one buffer, which copying them one by one would undo."""
        parts = ("_read", "_extractor", "_model", "_learner")
        return {name: x for name, x in vars(self).items() if name not in parts} | {"": self._learner.dump()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({name: x for name, x in state.items() if name})
        self._build()
        self._learner.load(state[""])


def _changed(section: Any, changes: Mapping[str, Any] | None) -> Any:
    return msgspec.convert(msgspec.structs.asdict(section) | dict(changes or {}), type(section))


def _numbers(named: dict[str, Any]) -> Features:
    for name, value in named.items():
        if math.isnan(value) or abs(value) > _LARGEST:
            raise ValueError(f"the feature {name!r} is {value}. Values must lie within ±{_LARGEST:g}")
    return from_mapping(named)
