"""The anticipation results of the dataset's paper, by track and split."""

from ...datasets.ego4d_easg.spec import PAPER_CITATION
from ..published_results import PublishedResults, parse_result_rows


def _build_results(easg_values: str, verb_noun_values: str) -> dict[str, PublishedResults]:
    rows = parse_result_rows(
        "verb_top1 verb_top5 noun_top1 noun_top5 action_top1 action_top5",
        {"GPT-3 on EASGs": easg_values, "GPT-3 on verb-noun pairs": verb_noun_values},
    )
    note = "The released labels differ a little from those of the paper's run, so small gaps mean nothing."
    return {"trainval": PublishedResults(PAPER_CITATION, "Table 4", note, rows)}


PAPER_RESULTS = {
    "anticipation-t5": _build_results("3.33 9.53 48.84 66.03 1.88 5.24", "2.54 5.01 47.68 62.24 1.28 2.60"),
    "anticipation-t20": _build_results("5.94 15.97 47.36 67.26 3.40 9.24", "3.43 8.41 46.69 64.85 2.01 4.98"),
}
