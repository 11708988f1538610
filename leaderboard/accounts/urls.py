from django.urls import include, path

from leaderboard.accounts.views import account, ownership, setup, team
from leaderboard.core.routes import build_dataset_routes

urlpatterns = [
    path("account/", account.show_account, name="account"),
    *build_dataset_routes(
        "account/licences/<dataset:dataset_name>/", "account/licence/", account.show_licence, name="licence"
    ),
    *build_dataset_routes(
        "account/licences/<dataset:dataset_name>/withdraw/",
        "account/licence/withdraw/",
        account.withdraw_licence,
        name="withdraw_licence",
    ),
    path("account/tokens/", account.show_tokens, name="tokens"),
    path("account/tokens/<int:pk>/revoke/", account.revoke_token, name="revoke_token"),
    path("account/delete/", account.delete_account, name="delete_account"),
    path("account/invitations/<int:pk>/accept/", team.accept_invitation, name="accept_invitation"),
    path("account/invitations/<int:pk>/decline/", team.decline_invitation, name="decline_invitation"),
    path("account/team/", team.show_current_team, name="my_team"),
    path("account/team/rename/", team.rename_team, name="rename_team"),
    path("account/team/leave/", team.leave_team, name="leave_team"),
    path("account/team/invitations/", team.invite_member, name="invite"),
    path("account/team/invitations/<int:pk>/revoke/", team.revoke_invitation, name="revoke_invitation"),
    path("account/team/members/<int:pk>/remove/", team.remove_member, name="remove_member"),
    path("account/team/members/<int:pk>/hand-over/", team.transfer_ownership, name="hand_over"),
    path("account/team/hand-overs/<int:pk>/undo/", ownership.undo_transfer, name="undo_hand_over"),
    path("setup/<str:key>/", setup.set_up_first_organiser, name="first_organiser"),
    path("accounts/", include("allauth.account.urls")),
    path("accounts/", include("allauth.socialaccount.providers.github.urls")),
    path("accounts/3rdparty/", include("allauth.socialaccount.urls")),
]
