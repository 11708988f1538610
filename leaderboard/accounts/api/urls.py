from django.urls import path

from leaderboard.accounts.api import views
from leaderboard.core.routes import build_dataset_routes

app_name = "accounts_api"

urlpatterns = [
    path("me/", views.AccountView.as_view(), name="me"),
    path("me/delete/", views.AccountDeletionView.as_view(), name="delete"),
    *build_dataset_routes(
        "me/licences/<dataset:dataset_name>/", "me/licence/", views.LicenceView.as_view(), name="licence"
    ),
    path("me/tokens/", views.TokenListView.as_view(), name="tokens"),
    path("me/tokens/<int:pk>/", views.TokenDetailView.as_view(), name="token"),
    path("me/invitations/", views.ReceivedInvitationListView.as_view(), name="invitations"),
    path("me/invitations/<int:pk>/accept/", views.AcceptInvitationView.as_view(), name="accept"),
    path("me/invitations/<int:pk>/decline/", views.DeclineInvitationView.as_view(), name="decline"),
    path("team/", views.CurrentTeamView.as_view(), name="team"),
    path("team/leave/", views.LeaveTeamView.as_view(), name="leave"),
    path("team/members/<int:pk>/", views.MemberDetailView.as_view(), name="member"),
    path("team/members/<int:pk>/hand-over/", views.TransferOwnershipView.as_view(), name="hand_over"),
    path("team/invitations/", views.CreateInvitationView.as_view(), name="invite"),
    path("team/invitations/<int:pk>/", views.SentInvitationDetailView.as_view(), name="invitation"),
]
