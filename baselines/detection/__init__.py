"""Methods that predict a graph's boxes along with its labels."""

from pathlib import Path

from baselines.method import Method, Option
from evaluation.submission_metadata import Representation

TRACKS = ("easg-det",)

METHODS = (
    Method(
        "box-prior",
        "No-video prior",
        "Train's most frequent triplets, each at its object's most frequent boxes. It looks at no frame.",
        "baselines.detection.prior",
        TRACKS,
        requires_training=True,
        runs_on_import=True,
        is_prior=True,
    ),
    Method(
        "detector",
        "Heads on a pretrained detector",
        "A small transformer labels and refines the boxes that a frozen, pretrained detector proposes.",
        "baselines.detection.detector",
        TRACKS,
        requires_training=True,
        representation=Representation.VIDEO,
        required_modules=("torch", "torchvision", "transformers", "timm", "PIL"),
        options=(
            Option(
                "frames", Path, None, "The directory of `easg frames`, with train's frames.", required=True
            ),
            Option(
                "model",
                str,
                "ustc-community/dfine-medium-obj365",
                "A DETR-style detector: a Hugging Face name or a directory.",
            ),
            Option(
                "image_size",
                int,
                640,
                "The side of the detector's input, in pixels.",
                minimum=32,
                maximum=2048,
            ),
            Option(
                "key_frames",
                str,
                "all",
                "The frames that inform the labels. pnr takes a third of the time.",
                choices=("all", "pnr"),
            ),
            Option("epochs", int, 20, "Passes over train.", minimum=1),
        ),
    ),
)
