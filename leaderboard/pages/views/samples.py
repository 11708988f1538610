"""One sample of a submission, beside its target."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from leaderboard.core.exceptions import PermissionDeniedError, ServiceError
from leaderboard.pages.error_analysis import build_sample_frames, build_sample_panels
from leaderboard.submissions.access import get_submission
from leaderboard.submissions.entries import build_submission_views
from leaderboard.submissions.sample_inspection import illustrate_submission_sample


@require_safe
@never_cache
def show_sample(request: HttpRequest, uid: UUID) -> HttpResponse:
    submission, sample_id = get_submission(request.user, uid), request.GET.get("id", "").strip()
    context: dict[str, object] = {
        "board": submission.board,
        "submission": build_submission_views(request.user, [submission])[0],
        "sample_id": sample_id,
    }
    try:
        illustration = illustrate_submission_sample(request.user, submission, sample_id)
    except PermissionDeniedError:
        raise
    except ServiceError as error:
        return render(request, "pages/sample.html", context | {"error": error}, status=error.status_code)
    panels = build_sample_panels(illustration.predicted, illustration.target)
    frames = build_sample_frames(illustration)
    return render(request, "pages/sample.html", context | {"panels": panels, "frames": frames})
