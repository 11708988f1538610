"""A large and a small board of synthetic submissions, verified against an independent ranking."""

from dataclasses import dataclass
from functools import cache
from math import ceil
from typing import Any

from benchmarks.harness import BenchmarkContext, BenchmarkError
from benchmarks.site.session import JsonObject, get_board_path, get_shared_site
from benchmarks.submissions import BenchmarkSubmission, build_dense_npz_submission
lazy from benchmarks.site import database

PRIMARY_METRIC = "with_constraint_r20"
SORT_QUERY = {"sort": "no_constraint_mr50"}
FILTER_QUERY = {"representation": "easg"}
TWO_FILTER_QUERY = FILTER_QUERY | {"training_data": "train"}
MIDDLE_PAGE_QUERY, LAST_PAGE_QUERY = {"depth": 0.5}, {"depth": 1}
_BEST_ENTRY_QUERIES: dict[str, JsonObject] = {
    "ranked": {},
    "last page": LAST_PAGE_QUERY,
    "middle page": MIDDLE_PAGE_QUERY,
    "ascending": {"order": "asc"},
    "sorted": SORT_QUERY,
    "sorted, last page": SORT_QUERY | LAST_PAGE_QUERY,
    "filtered": FILTER_QUERY,
    "two filters, sorted": TWO_FILTER_QUERY | SORT_QUERY,
    "filtered, sorted, last page": FILTER_QUERY | SORT_QUERY | LAST_PAGE_QUERY,
    "filtered, sorted, middle page": FILTER_QUERY | SORT_QUERY | MIDDLE_PAGE_QUERY,
    "search": {"q": "method 1"},
    "search, sorted": {"q": "method 1"} | SORT_QUERY,
    "search for one team": {"q": "team 17 of"},
}
LEADERBOARD_QUERIES = _BEST_ENTRY_QUERIES | {
    f"all entries, {name}": query | {"entries": "all"} for name, query in _BEST_ENTRY_QUERIES.items()
}
PAGE_SIZES = {"page": 25, "API": 50}


@dataclass(frozen=True)
class SyntheticBoard:
    template_submission: BenchmarkSubmission
    """Scores above every synthetic submission."""
    template_submission_id: str
    query_parameters: dict[tuple[str, str], JsonObject]
    """The query parameters, keyed by a key of LEADERBOARD_QUERIES and a key of PAGE_SIZES."""

    @property
    def page_path(self) -> str:
        return get_board_path(self.template_submission)

    @property
    def api_path(self) -> str:
        return f"/api/v1{self.page_path}leaderboard/"


@cache
def get_large_board(context: BenchmarkContext) -> SyntheticBoard:
    """Return the `sg-cls` board, populated once with 100,000 submissions of 2,000 teams."""
    return _create_synthetic_board(context, "sg-cls", 2000, 100_000)


@cache
def get_small_board(context: BenchmarkContext) -> SyntheticBoard:
    """Return the `edge-cls` board, populated once with 100 submissions of 100 teams."""
    return _create_synthetic_board(context, "edge-cls", 100, 100)


def _create_synthetic_board(
    context: BenchmarkContext, track: str, team_count: int, submission_count: int
) -> SyntheticBoard:
    site, template_submission = get_shared_site(context), build_dense_npz_submission(context, track)
    board = SyntheticBoard(
        template_submission, site.wait_until_scored(site.upload_submission(template_submission))["id"], {}
    )
    scores = database.populate_board(
        board.template_submission_id, team_count, submission_count, context.create_rng()
    )
    for name, view in LEADERBOARD_QUERIES.items():
        expected_ids, query = (
            _compute_expected_ids(scores, view),
            {key: view[key] for key in view.keys() - {"depth"}},
        )
        total_count = site.api_client.get(board.api_path, params=query | {"page_size": 1}).json()["count"]
        for endpoint, page_size in PAGE_SIZES.items():
            page = max(1, ceil(view.get("depth", 0) * total_count / page_size))
            board.query_parameters[name, endpoint] = query | {"page": page}
            response_body = site.api_client.get(
                board.api_path, params=query | {"page": page, "page_size": page_size}
            ).json()
            actual_ids = [row["id"] for row in response_body["results"] if not row["reference"]]
            # Reference entries on earlier pages shift the offset by up to their count.
            start_offsets = [
                max(0, (page - 1) * page_size - reference_count)
                for reference_count in range(total_count - len(expected_ids) + 1)
            ]
            if not response_body["results"] or all(
                actual_ids != expected_ids[start:][: len(actual_ids)] for start in start_offsets
            ):
                raise BenchmarkError(
                    f"Page {page} of view {name!r} on {track} has unexpected submission ids."
                )
            database.copy_score_statistics(board.template_submission_id, actual_ids)
    return board


def _compute_expected_ids(scores: list[Any], view: JsonObject) -> list[str]:
    """Return the submission ids that `view` should list. `scores` are sorted best first."""
    metrics = {score.submission: score.metrics for score in scores}
    submissions = list(metrics)
    for name in TWO_FILTER_QUERY.keys() & view.keys():
        submissions = [submission for submission in submissions if getattr(submission, name) == view[name]]
    if "entries" not in view:
        submissions = list({submission.team_id: submission for submission in reversed(submissions)}.values())
    submissions = [
        submission
        for submission in submissions
        if view.get("q", "") in f"{submission.method}\n{submission.team.name}".lower()
    ]
    sort_key = view.get("sort", PRIMARY_METRIC)
    submissions.sort(key=lambda submission: metrics[submission][sort_key], reverse="order" not in view)
    return [str(submission.uid) for submission in submissions]
