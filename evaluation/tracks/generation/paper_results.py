"""The generation results of the dataset's paper, by track and split."""

from ...datasets.ego4d_easg.spec import PAPER_CITATION
from ..published_results import PublishedResults, parse_result_rows


def _build_results(baseline_values: str, random_values: str) -> dict[str, PublishedResults]:
    metric_keys = " ".join(f"{mode}_constraint_r{k}" for mode in ("with", "no") for k in (10, 20, 50))
    rows = parse_result_rows(metric_keys, {"Linear baseline": baseline_values, "Random guess": random_values})
    note = "The graphs and the metric are this board's. The baseline uses visual features."
    return {"val": PublishedResults(PAPER_CITATION, "Table 3", note, rows, has_tracks_as_columns=True)}


PAPER_RESULTS = {
    "edge-cls": _build_results("60.4 60.4 60.4 94.4 99.8 100", "8.0 8.0 8.0 36.5 72.6 99.9"),
    "sg-cls": _build_results("41.4 44.3 50.6 51.6 58.2 62.4", "0.2 0.4 1.0 0.3 0.5 1.0"),
    "easg-cls": _build_results("14.3 16.4 17.9 14.7 18.3 20.9", "0.0 0.0 0.0 0.0 0.0 0.0"),
}
