"""Methods that predict the next action from one window of graphs."""

from pathlib import Path

from baselines.method import Method, Option
from evaluation.submission_metadata import Representation

TRACKS = ("anticipation-t5", "anticipation-t20")

METHODS = (
    Method(
        "recent",
        "Most recent actions",
        "The window's five most recent distinct actions, the latest first.",
        "baselines.anticipation.recent",
        TRACKS,
        requires_training=False,
        representation=Representation.VERB_NOUN,
        runs_on_import=True,
        is_prior=True,
    ),
    Method(
        "counts",
        "Count model",
        "Counts of the window's actions and transitions, backing off to those of train.",
        "baselines.anticipation.counts",
        TRACKS,
        requires_training=True,
        runs_on_import=True,
    ),
    Method(
        "copy-or-compose",
        "Copy-or-compose transformer",
        "A transformer over the window that copies one of its actions or composes a verb with a noun.",
        "baselines.anticipation.transformer",
        TRACKS,
        requires_training=True,
        required_modules=("torch",),
        options=(
            Option(
                "representation",
                str,
                Representation.EASG.value,
                "Whole graphs, or their verbs and nouns alone.",
                choices=(Representation.EASG.value, Representation.VERB_NOUN.value),
            ),
            Option("features", Path, None, "A directory of clip features, which `easg features` writes."),
            Option("timing", bool, True, "Read the frame numbers, where the split gives them."),
            Option("epochs", int, 6, "Passes over train.", minimum=1),
            Option("members", int, 8, "Networks in the ensemble.", minimum=1, maximum=100),
        ),
    ),
    Method(
        "miagae",
        "Compress, then classify",
        "A graph autoencoder (MIAGAE) compresses the window, and a GCN classifies what is left.",
        "baselines.anticipation.compress_classify",
        TRACKS,
        requires_training=True,
        required_modules=("torch", "torch_geometric"),
        options=(
            Option("compression", bool, True, "Classify the compressed graph rather than the whole one."),
            Option("epochs", int, 8, "Passes over train, for each network.", minimum=1),
        ),
    ),
)
