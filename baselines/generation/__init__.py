"""Methods that score the verb, objects and relations of grounded graphs."""

from pathlib import Path

from baselines.method import Method, Option
from evaluation.submission_metadata import Representation

TRACKS = ("edge-cls", "sg-cls", "easg-cls")

_FEATURES_HELP = "A directory of visual features, from `easg features` or `easg download --features`."

METHODS = (
    Method(
        "random",
        "Random guess",
        "Random scores for every class, as in the paper's Table 3.",
        "baselines.generation.random_guess",
        TRACKS,
        requires_training=False,
        runs_on_import=True,
    ),
    Method(
        "prior",
        "No-video prior",
        "Label frequencies in train. It looks at no box and no frame.",
        "baselines.generation.prior",
        TRACKS,
        requires_training=True,
        runs_on_import=True,
        is_prior=True,
    ),
    Method(
        "linear",
        "Linear heads (the paper's baseline)",
        "One linear layer each for the verb, the object and the relations, on visual features.",
        "baselines.generation.linear",
        TRACKS,
        requires_training=True,
        representation=Representation.VIDEO,
        required_modules=("torch",),
        options=(
            Option("features", Path, None, _FEATURES_HELP, required=True),
            Option("epochs", int, 10, "Passes over train.", minimum=1),
            Option("batch_size", int, 64, "Graphs in a step.", minimum=1),
            Option(
                "learning_rate",
                float,
                1e-3,
                "Adam's first rate for one graph a step. It is multiplied by the root of the batch size.",
                minimum=0,
                maximum=1,
            ),
        ),
    ),
    Method(
        "graph-transformer",
        "Spatio-temporal transformer",
        "Attends over a graph's slots and its neighbours in the clip, from boxes, timing and given labels.",
        "baselines.generation.transformer",
        TRACKS,
        requires_training=True,
        required_modules=("torch",),
        options=(
            Option("features", Path, None, _FEATURES_HELP),
            Option("epochs", int, None, "Passes over train. Default: 6 on edge-cls, else 12.", minimum=1),
            Option("members", int, 10, "Networks in the ensemble.", minimum=1, maximum=100),
            Option(
                "scores",
                str,
                "ranked",
                "Scores suited to the additive ranking, or plain probabilities.",
                choices=("ranked", "plain"),
                affects_training=False,
            ),
            Option(
                "tde",
                float,
                0.0,
                "Debias the prepositions by their total direct effect: 1 in full, 0 not at all.",
                minimum=0,
                maximum=1,
                affects_training=False,
            ),
        ),
    ),
)
