"""Settings of the features and the model. Changing one of them rebuilds the model from the lesson log."""

from typing import Annotated, Literal

import msgspec

from spamd.config.section import Section, doc

Group = Literal["headers", "words", "bigrams", "grams", "markup", "links", "signs", "length"]


class FeatureSettings(Section, frozen=True):
    groups: Annotated[
        tuple[Group, ...],
        doc("The kinds of feature in use. There is also `length`, the log of the number of words."),
    ] = ("headers", "words", "bigrams", "grams", "markup", "links", "signs")
    hints: Annotated[bool, doc("Use built-in knowledge: the starter, and signs of spam and good mail.")] = (
        True
    )
    starter: Annotated[str | None, doc("The file of a starter to use instead of the built-in one.")] = None
    padding_guard: Annotated[
        bool, doc("Judge a text by a passage of it that is plainly spam. Needs `normalise`.")
    ] = True
    gram_length: Annotated[int, doc("Bytes in a character n-gram.", ge=1, le=8)] = 4
    gram_span: Annotated[int, doc("Bytes at the start of the text that give n-grams.", ge=1)] = 128
    counts: Annotated[bool, doc("Count each feature's occurrences; false notes only its presence.")] = False
    normalise: Annotated[bool, doc("Scale features so that long and short messages weigh the same.")] = True
    boundaries: Annotated[bool, doc("Pair the first and last word with a boundary marker.")] = False
    punctuation: Annotated[bool, doc("Every punctuation mark is a word; false keeps only $, ! and %.")] = (
        False
    )
    stop_words: Annotated[tuple[str, ...], doc("Words that are left out of words and bigrams.")] = ()
    stemmer: Annotated[str | None, doc("The language of a Snowball stemmer, such as english.")] = None

    def __post_init__(self) -> None:
        if not self.groups:
            raise ValueError("groups must name at least one kind of feature")
        if self.stemmer is not None:
            try:
                import snowballstemmer
            except ImportError:
                raise ValueError(
                    "stemmer needs an extra. In spamd's source folder, run: pip install '.[stemming]'"
                ) from None
            if self.stemmer not in (known := sorted(snowballstemmer.algorithms())):
                raise ValueError(f'there is no stemmer "{self.stemmer}"; choose from {", ".join(known)}')


class ModelSettings(Section, frozen=True):
    use: Annotated[Literal["blend", "bayes", "logistic"], doc("The blend, or one model as it is.")] = "blend"
    table_bits: Annotated[
        int, doc("The feature table has 2 to this power rows, of 8 bytes a label.", ge=10, le=24)
    ] = 20
    half_life_days: Annotated[
        Annotated[float, msgspec.Meta(ge=1)] | None,
        doc("Old evidence counts half after this long. null never forgets."),
    ] = 365.0
    bayes: Annotated[
        Literal["balanced", "multinomial"],
        doc("balanced evens out the labels and the message's length; multinomial is the textbook model."),
    ] = "balanced"
    smoothing: Annotated[float, doc("The δ that naive Bayes adds to every count.", ge=1e-6, le=1e6)] = 0.07
    steps: Annotated[
        Literal["adaptive", "fixed", "1/t"],
        doc("adaptive is AdaGrad guided by naive Bayes; the others are plain SGD with a bias."),
    ] = "adaptive"
    rate: Annotated[float, doc("The learning rate of logistic regression.", gt=0, le=100)] = 0.2
    l2: Annotated[float, doc("Each step multiplies the weights by 1 - rate * l2.", ge=0)] = 0.0
    replay: Annotated[int, doc("Earlier lessons rehearsed with each new one.", ge=0, le=20)] = 2

    def __post_init__(self) -> None:
        if self.rate * self.l2 >= 1:
            raise ValueError("rate times l2 must be less than 1")


class SilenceSettings(Section, frozen=True):
    enabled: Annotated[bool, doc("Learn from verdicts that active users left uncorrected.")] = True
    wait_days: Annotated[float, doc("How long an active user has to report a mistake.", ge=0)] = 2.0
    sample: Annotated[int, doc("Messages considered in an hour, shared evenly among users.", ge=1)] = 300
    per_sender: Annotated[int, doc("Lessons a day from one sender or campaign in one user's mail.", ge=1)] = (
        10
    )
