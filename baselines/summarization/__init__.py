"""Methods that write one summary from a clip's graphs."""

from baselines.method import Method, Option

TRACKS = ("summarization",)
SELECTION_NAMES = ("story", "uniform", "shortest-path", "object-driven")
"""The keys of `selection.SELECTION_STRATEGIES`, which imports scipy."""

METHODS = (
    Method(
        "template",
        "Template",
        "One fixed sentence, filled with the clip's two main actions and their tools or places.",
        "baselines.summarization.template",
        TRACKS,
        requires_training=False,
        runs_on_import=True,
        is_prior=True,
    ),
    Method(
        "consensus",
        "Consensus retrieval",
        "The train summary that agrees most, by CIDEr, with those of the most similar train clips.",
        "baselines.summarization.consensus",
        TRACKS,
        requires_training=True,
        runs_on_import=True,
    ),
    Method(
        "composed",
        "Composed summary",
        "Clauses from the clip's graphs and from similar train clips, joined for the best expected CIDEr.",
        "baselines.summarization.composed",
        TRACKS,
        requires_training=True,
    ),
    Method(
        "story",
        "Story-driven template",
        "The template, filled with the chain of actions that is most coherent, important and diverse.",
        "baselines.summarization.story_template",
        TRACKS,
        requires_training=False,
        requires_scipy=True,
        options=(
            Option("selection", str, "story", "How actions are chosen.", choices=SELECTION_NAMES),
            Option("actions", int, 2, "How many actions are chosen.", minimum=1, maximum=12),
        ),
    ),
)
