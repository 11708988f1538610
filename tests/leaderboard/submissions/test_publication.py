import itertools

from django.utils import timezone

from leaderboard.submissions.models import Score, Submission
from leaderboard.submissions.publication import PUBLISHED_CONDITIONS, build_submission_filter, is_published


def test_sql_and_python_rules_agree_on_all_combinations(board, create_user, upload_submission):
    submission = upload_submission(create_user("Ada"), board, 0.5)
    # The first value of each pair permits publication.
    values_by_lookup = {
        "public": (True, False),
        "counts_toward_quota": (True, False),
        "hidden_reason": ("", "Trained on val."),
        "team__banned_at": (None, timezone.now()),
    }
    assert values_by_lookup.keys() == PUBLISHED_CONDITIONS.keys()
    submissions = Submission.objects.filter(pk=submission.pk)
    scores = Score.objects.filter(submission=submission)

    for index, values in enumerate(itertools.product(*values_by_lookup.values())):
        field_values = dict(zip(values_by_lookup, values, strict=True))
        submission.team.banned_at = field_values.pop("team__banned_at")
        submission.team.save(update_fields=["banned_at"])
        submissions.update(**field_values)

        results = {
            "python": is_published(submissions.get()),
            "sql": submissions.filter(build_submission_filter(PUBLISHED_CONDITIONS)).exists(),
            "sql_join": scores.filter(build_submission_filter(PUBLISHED_CONDITIONS, "submission__")).exists(),
        }
        assert results == dict.fromkeys(results, index == 0), values
