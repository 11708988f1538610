"""Prints error analyses and comparisons. Their JSON structure is the same for remote and local scoring."""

from collections.abc import Iterable, Mapping
from typing import Any

from easg.output import escape_control_characters, format_interval, format_number, print_message, print_table

MAX_PRINTED_CLIPS = 5
ROUNDING_TOLERANCE = 1e-9


def print_details(details: dict[str, Any]) -> None:
    """Print the breakdown tables, confusions and lowest-scoring samples in `details`."""
    for table in details["breakdowns"]:
        print_message("\n" + escape_control_characters(f"{table['title']}. {table['help']}"))
        rows = [(row["label"], row["count"], *map(format_number, row["values"])) for row in table["rows"]]
        header = ("", table["unit"].capitalize(), *table["columns"])
        alignments = "<".ljust(len(header), ">")
        # The last table is per clip. `clips` has the uids only if the user has access to the data.
        if table is details["breakdowns"][-1] and details["clips"]:
            rows = [(*row, clip_uid) for row, clip_uid in zip(rows, details["clips"], strict=True)]
            header, alignments = (*header, "Uid"), alignments + "<"
        print_table(header, rows, alignments)
    if confusions := details.get("confusions"):
        print_message("\nCommonest confusions")
        rows = [(row["kind"], row["true"], row["predicted"], row["count"]) for row in confusions]
        print_table(("Kind", "True", "Predicted", "Count"), rows, "<<<>")
    if lowest_scoring_samples := details.get("worst"):
        print_message("\nWorst samples")
        for sample in lowest_scoring_samples:
            print_message(f"{escape_control_characters(sample['id'])}  {format_number(sample['score'])}")
            print_message(f"  true:       {_format_sample_content(sample['true'])}")
            print_message(f"  predicted:  {_format_sample_content(sample['predicted'])}")


def print_class_support(class_support: Iterable[dict[str, Any]]) -> None:
    """Print how many samples each class has, for each metric in `class_support`."""
    for support in class_support:
        class_type = support["class_type"]
        print_message(f"\n{support['metric']} weights every {class_type} equally, whatever its support:")
        rows = [(label, f"{count:,}") for label, count in support["counts"].items()]
        print_table((class_type.capitalize(), support["unit"].capitalize()), rows, "<>")


def print_comparison(comparison: dict[str, Any], metric_signs: Mapping[str, int], ranking_sign: int) -> None:
    """Print the metric differences in `comparison`, and the clips with the largest difference.

    `metric_signs` (by metric key) and `ranking_sign` are 1 if higher is better, and -1 if lower is.
    """
    rows = [
        (
            key,
            format_number(metric["a"]),
            format_number(metric["b"]),
            format_number(metric["difference"], "+"),
            format_interval(metric["interval"]),
            _get_better_side(metric, metric_signs.get(key, 1)),
        )
        for key, metric in comparison["metrics"].items()
    ]
    print_table(("Metric", "A", "B", "A - B", "95% interval", "Better"), rows, "<>>><<")
    if not any(row[-1] for row in rows):
        print_message("\nEvery interval includes 0: the paired test cannot tell them apart.")

    # The clips are sorted by A's advantage, descending.
    clips = [clip for clip in comparison.get("clips") or () if None not in (clip["a"], clip["b"])]
    for side, direction in (("A", 1), ("B", -1)):
        leading_rows = [
            (clip.get("clip") or clip["label"], format_number(clip["a"]), format_number(clip["b"]))
            for clip in clips[::direction]
            if direction * ranking_sign * (clip["a"] - clip["b"]) > ROUNDING_TOLERANCE
        ]
        if leading_rows:
            print_message(
                f"\n{side} leads on {len(leading_rows)} of {len(clips)} clips by the ranking metric, most on:"
            )
            print_table(("Clip", "A", "B"), leading_rows[:MAX_PRINTED_CLIPS], "<>>")


def _get_better_side(metric: dict[str, Any], sign: int) -> str:
    if not metric["significant"]:
        return ""
    return "A" if sign * metric["interval"][0] > 0 else "B"


def _format_sample_content(content: dict[str, Any]) -> str:
    parts = [*map(" - ".join, content["triplets"]), *map(" ".join, content["guesses"]), *content["texts"]]
    return escape_control_characters("; ".join(parts)) or "(nothing)"
