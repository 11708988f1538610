from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularJSONAPIView

from leaderboard.api import boards, challenges, downloads, errors, submissions
from leaderboard.boards.downloads import DOWNLOAD_KIND_DESCRIPTIONS
from leaderboard.submissions import actions

app_name = "api"

board_urlpatterns = [
    path("", boards.BoardDetailView.as_view(), name="board"),
    path("leaderboard/", boards.LeaderboardView.as_view(), name="leaderboard"),
    path("export/<str:form>/", boards.LeaderboardExportView.as_view(), name="export"),
    path("submissions/", submissions.SubmissionCreateView.as_view(), name="upload"),
    *(
        path(f"{kind}/", downloads.build_download_view(kind), name=kind)
        for kind in DOWNLOAD_KIND_DESCRIPTIONS
    ),
    path("attachments/<str:name>/", downloads.AttachmentDownloadView.as_view(), name="attachment"),
]

submission_urlpatterns = [
    path("", submissions.SubmissionDetailView.as_view(), name="submission"),
    path(
        "cancel/",
        submissions.build_action_view(
            actions.cancel_submission, "Take back an upload that has not been scored yet. It costs nothing."
        ),
        name="cancel",
    ),
    path(
        "withdraw/",
        submissions.build_action_view(
            actions.withdraw_submission,
            "For good. The team's next best entry takes its place, and the upload still counts.",
        ),
        name="withdraw",
    ),
    path(
        "pick/",
        submissions.build_action_view(
            actions.select_final_submission, "Make it the team's final entry on its hidden board."
        ),
        name="pick",
    ),
    path("file/", submissions.SubmissionFileView.as_view(), name="file"),
    path("details/", submissions.SubmissionAnalysisView.as_view(), name="details"),
    path("compare/<uuid:other>/", submissions.SubmissionComparisonView.as_view(), name="compare"),
]

urlpatterns = [
    path("schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path("boards/", boards.BoardListView.as_view(), name="boards"),
    path("boards/<str:track>/<str:split>/", include(board_urlpatterns)),
    path("submissions/", submissions.TeamSubmissionListView.as_view(), name="submissions"),
    path("submissions/<uuid:id>/", include(submission_urlpatterns)),
    path("challenges/", challenges.ChallengeListView.as_view(), name="challenges"),
    path("challenges/<slug:slug>/", challenges.ChallengeDetailView.as_view(), name="challenge"),
    path("challenges/<slug:slug>/registration/", challenges.RegistrationView.as_view(), name="registration"),
    re_path(r"", errors.handle_unknown_path, name="unknown"),
]
