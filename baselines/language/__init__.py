"""The paper's prompted language models, on any OpenAI-compatible endpoint."""

from baselines.anticipation import TRACKS as ANTICIPATION_TRACKS
from baselines.method import Method, Option
from baselines.summarization import SELECTION_NAMES
from baselines.summarization import TRACKS as SUMMARIZATION_TRACKS
from evaluation.submission_metadata import Representation

_MODEL_OPTION = Option("model", str, None, "The model's name at the endpoint.", required=True)
_REQUEST_OPTIONS = (
    Option("base_url", str, None, "The endpoint. Default: $OPENAI_BASE_URL.", is_recorded=False),
    Option("max_tokens", int, 256, "The longest reply.", minimum=1),
    Option("parameters", str, None, 'Further request parameters, as JSON: {"reasoning_effort": "low"}.'),
    Option("concurrency", int, 4, "Requests under way at once.", minimum=1, maximum=64, is_recorded=False),
    Option("retries", int, 5, "Further tries of a failed request.", minimum=0, maximum=20, is_recorded=False),
    Option("timeout", float, 600.0, "Seconds to wait for a reply.", minimum=0.1, is_recorded=False),
)


def _build_representation_option(*representations: Representation) -> Option:
    choices = tuple(representation.value for representation in representations)
    return Option(
        "representation", str, Representation.EASG.value, "How the prompt spells an action.", choices=choices
    )


METHODS = (
    Method(
        "llm-anticipation",
        "Language model",
        "A language model, shown one example and the window, names five likely next actions.",
        "baselines.language.anticipation",
        ANTICIPATION_TRACKS,
        requires_training=False,
        required_modules=("openai",),
        options=(
            _MODEL_OPTION,
            _build_representation_option(Representation.EASG, Representation.VERB_NOUN),
            *_REQUEST_OPTIONS,
        ),
    ),
    Method(
        "llm-summarization",
        "Language model",
        "A language model, shown one example and the clip's actions, writes one sentence.",
        "baselines.language.summarization",
        SUMMARIZATION_TRACKS,
        requires_training=False,
        required_modules=("openai",),
        requires_scipy=True,
        options=(
            _MODEL_OPTION,
            _build_representation_option(
                Representation.EASG, Representation.VERB_NOUN, Representation.NARRATIONS
            ),
            Option("selection", str, "all", "Which actions it is shown.", choices=("all", *SELECTION_NAMES)),
            Option("actions", int, 8, "How many --selection keeps.", minimum=1, maximum=12),
            *_REQUEST_OPTIONS,
        ),
    ),
)
