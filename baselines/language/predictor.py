"""A predictor that prompts a language model and counts its incomplete responses."""

from collections.abc import Callable

from baselines.language.endpoint import ChatCompletionClient
from baselines.language.prompts import Prompt
from baselines.method import RunConfig
from evaluation.formats.message_formatting import format_quoted_list
from evaluation.task import SampleLike

_MESSAGES_BY_OUTCOME = {
    "blocked": "Counted as misses: a content filter blocked {count:,} of the replies: {sample_ids}.",
    "content_filter": "Incomplete: a content filter cut off {count:,} of the replies: {sample_ids}.",
    "length": "Incomplete: {count:,} of the replies reached --max-tokens: {sample_ids}.",
}


class LanguageModelPredictor[SampleT: SampleLike, PredictionT]:
    """Sends `build_prompt(sample, run)` to the model of `run`, and returns `parse_text(text, sample)`."""

    def __init__(
        self,
        run: RunConfig,
        build_prompt: Callable[[SampleT, RunConfig], Prompt],
        parse_text: Callable[[str, SampleT], PredictionT],
    ) -> None:
        self._run_config = run
        self._client = ChatCompletionClient(run)
        self._build_prompt = build_prompt
        self._parse_text = parse_text
        self._sample_ids_by_outcome: dict[str, list[str]] = {outcome: [] for outcome in _MESSAGES_BY_OUTCOME}

    def __call__(self, sample: SampleT) -> PredictionT:
        text, incomplete_reason = self._client.get_completion(self._build_prompt(sample, self._run_config))
        if incomplete_reason:
            self._sample_ids_by_outcome[incomplete_reason if text.strip() else "blocked"].append(sample.id)
        return self._parse_text(text, sample)

    def format_warnings(self) -> list[str]:
        """Return a warning for each kind of incomplete response so far, including cached responses."""
        return [
            _MESSAGES_BY_OUTCOME[outcome].format(
                count=len(sample_ids), sample_ids=format_quoted_list(sorted(sample_ids), 3)
            )
            for outcome, sample_ids in self._sample_ids_by_outcome.items()
            if sample_ids
        ]
