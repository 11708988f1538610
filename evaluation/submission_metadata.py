"""The choices with which a team describes a submission. The client, baselines and site share them."""

from enum import StrEnum


class Representation(StrEnum):
    """The input that a method reads."""

    EASG = "easg"
    VERB_NOUN = "verb-noun"
    NARRATIONS = "narrations"
    VIDEO = "video"


class TrainingData(StrEnum):
    """The data that a method was trained on."""

    NONE = "none"
    TRAIN = "train"
    EXTRA = "extra"


REPRESENTATION_LABELS: dict[str, str] = {
    Representation.EASG.value: "EASG",
    Representation.VERB_NOUN.value: "Verb-noun",
    Representation.NARRATIONS.value: "Narrations",
    Representation.VIDEO.value: "Video",
}
TRAINING_DATA_LABELS: dict[str, str] = {
    TrainingData.NONE.value: "Not trained on this dataset",
    TrainingData.TRAIN.value: "Train split only",
    TrainingData.EXTRA.value: "Train split and other data",
}
