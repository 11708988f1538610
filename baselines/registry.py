"""All baseline methods by name. This module imports no method implementation and no torch."""

from baselines import action_genome, anticipation, detection, generation, language, summarization
from baselines.method import Method

METHODS: dict[str, Method] = {
    method.name: method
    for family in (generation, detection, anticipation, summarization, language, action_genome)
    for method in family.METHODS
}


def get_import_time_methods(track_name: str) -> list[Method]:
    """Return the methods that run on data import for `track_name`.

    Callers filter the result with `runner.can_run_on_split`.
    """
    return [method for method in METHODS.values() if method.runs_on_import and track_name in method.tracks]
