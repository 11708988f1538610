"""Model-written files that were once misread or rejected, with their expected results on the sample."""

from pathlib import Path
from typing import NamedTuple

FIXTURE_DIRECTORY = Path(__file__).with_name("fixtures")


class ReportedFile(NamedTuple):
    """`message` is part of the error if `score` is None, and otherwise of the only warning."""

    name: str
    track: str
    score: float | None
    message: str = ""

    @property
    def path(self):
        return FIXTURE_DIRECTORY / self.name

    @property
    def metric(self):
        return {"summarization": "cider", "anticipation-t5": "verb_top1"}.get(
            self.track, "with_constraint_r20"
        )


REPORTED_FILES = [
    ReportedFile("06-summaries-tokens.json", "summarization", 11.83, "Special tokens"),
    ReportedFile("07-gbk.csv", "summarization", None, "encoding is not UTF-8"),
    ReportedFile("07-shift-jis.csv", "summarization", None, "encoding is not UTF-8"),
    ReportedFile("08-rank-capitalised.json", "anticipation-t5", 9.13),
    ReportedFile("09-scores-unsorted.json", "anticipation-t5", 9.13),
    ReportedFile("11-pandas-default.json", "summarization", 36.32),
    ReportedFile("12-pandas-id-index.csv", "summarization", 36.32),
    ReportedFile("13-row-id-and-clip-uid.csv", "summarization", 36.32),
    ReportedFile("14-id-text.csv", "summarization", 36.32),
    ReportedFile("15-ddp-identical-repeats.jsonl", "summarization", 36.32, "identical repeats"),
    ReportedFile("16-fenced.csv", "summarization", 36.32),
    ReportedFile("16-fenced.json", "summarization", 36.32),
    ReportedFile("17-joined-bom.csv", "summarization", 36.32),
    ReportedFile("18-batch-custom-id.jsonl", "summarization", 36.32),
    ReportedFile("19-graph-uid.jsonl.gz", "edge-cls", 43.70),
    ReportedFile("20-scores-as-text.json.gz", "edge-cls", 43.70),
    ReportedFile("21-masked-logits.npz", "edge-cls", 43.70),
    ReportedFile("24-scores.safetensors", "edge-cls", None, "safetensors file holds text only as metadata"),
    ReportedFile("25-utf16-no-bom.json", "summarization", 36.32),
]
