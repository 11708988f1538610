from typing import Any, cast

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from evaluation.datasets import DATASETS
from leaderboard.accounts import deletion, invitations, licence, teams, tokens, users
from leaderboard.accounts.api import serializers
from leaderboard.accounts.models import Team, Token, User
from leaderboard.accounts.views.base import get_site_url

NO_CONTENT_RESPONSES = {204: None}


class AuthenticatedAPIView(APIView):
    permission_classes = [IsAuthenticated]

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def parse_request_body(
        self, serializer_class: type[Serializer[Any]], partial: bool = False
    ) -> dict[str, Any]:
        """Return the request body validated by `serializer_class`.

        With `partial`, every field is optional.
        """
        serializer = serializer_class(data=self.request.data, partial=partial)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def get_team_or_404(self) -> Team:
        if team := teams.get_user_team(self.user):
            return team
        raise NotFound(teams.NO_TEAM_MESSAGE)


@extend_schema(tags=["account"], responses=serializers.AccountSerializer)
class AccountView(AuthenticatedAPIView):
    @extend_schema(summary="Your account")
    def get(self, request: Request) -> Response:
        return Response(serializers.AccountSerializer(self.user).data)

    @extend_schema(summary="Set your time zone or mail preference", request=serializers.AccountSerializer)
    def patch(self, request: Request) -> Response:
        users.set_preferences(
            self.user, **self.parse_request_body(serializers.AccountSerializer, partial=True)
        )
        timezone.activate(self.user.time_zone)
        return self.get(request)


@extend_schema(tags=["account"])
class AccountDeletionView(AuthenticatedAPIView):
    @extend_schema(
        summary="Delete your account", request=serializers.DeletionSerializer, responses=NO_CONTENT_RESPONSES
    )
    def post(self, request: Request) -> Response:
        deletion.delete_account_with_confirmation(
            self.user, **self.parse_request_body(serializers.DeletionSerializer)
        )
        return Response(status=204)


@extend_schema(tags=["account"])
class LicenceView(AuthenticatedAPIView):
    @extend_schema(summary="Your access to real data", responses=serializers.LicenceSerializer)
    def get(self, request: Request, dataset_name: str) -> Response:
        context = {"dataset_spec": DATASETS[dataset_name]}
        return Response(serializers.LicenceSerializer(self.user, context=context).data)

    @extend_schema(
        summary="Confirm that you hold the dataset's licence",
        request=serializers.LicenceConfirmationSerializer,
        responses=serializers.LicenceSerializer,
    )
    def post(self, request: Request, dataset_name: str) -> Response:
        holder = self.parse_request_body(serializers.LicenceConfirmationSerializer)["holder"]
        licence.confirm_licence(self.user, DATASETS[dataset_name], holder, get_site_url(request))
        return self.get(request, dataset_name)

    @extend_schema(summary="Withdraw your confirmation", responses=NO_CONTENT_RESPONSES)
    def delete(self, request: Request, dataset_name: str) -> Response:
        licence.withdraw_licence(self.user, DATASETS[dataset_name])
        return Response(status=204)


@extend_schema(tags=["account"])
class TokenListView(AuthenticatedAPIView):
    @extend_schema(summary="Your tokens", responses=serializers.TokenSerializer(many=True))
    def get(self, request: Request) -> Response:
        return Response(serializers.TokenSerializer(self.user.tokens.all(), many=True).data)

    @extend_schema(
        summary="Make a token",
        request=serializers.TokenSerializer,
        responses={201: serializers.NewTokenSerializer},
    )
    def post(self, request: Request) -> Response:
        name = self.parse_request_body(serializers.TokenSerializer)["name"]
        token, secret = tokens.create_token(self.user, name, parent=cast(Token | None, request.auth))
        data = {**serializers.TokenSerializer(token).data, "token": secret}
        return Response(data, status=201, headers={"Cache-Control": "no-store"})


@extend_schema(tags=["account"])
class TokenDetailView(AuthenticatedAPIView):
    @extend_schema(summary="Revoke a token and the tokens that it made", responses=NO_CONTENT_RESPONSES)
    def delete(self, request: Request, pk: int) -> Response:
        tokens.revoke_token(self.user, pk)
        return Response(status=204)


@extend_schema(tags=["team"], request=serializers.CurrentTeamSerializer)
class CurrentTeamView(AuthenticatedAPIView):
    @extend_schema(
        summary="Your team, its members and its invitations", responses=serializers.CurrentTeamSerializer
    )
    def get(self, request: Request) -> Response:
        return Response(serializers.CurrentTeamSerializer(self.get_team_or_404()).data)

    @extend_schema(summary="Create a team", responses={201: serializers.CurrentTeamSerializer})
    def post(self, request: Request) -> Response:
        team = teams.create_team(self.user, **self.parse_request_body(serializers.CurrentTeamSerializer))
        return Response(serializers.CurrentTeamSerializer(team).data, status=201)

    @extend_schema(summary="Rename your team (owner)", responses=serializers.CurrentTeamSerializer)
    def patch(self, request: Request) -> Response:
        if changes := self.parse_request_body(serializers.CurrentTeamSerializer, partial=True):
            teams.rename_team(self.user, **changes)
        return self.get(request)


@extend_schema(tags=["team"])
class LeaveTeamView(AuthenticatedAPIView):
    @extend_schema(summary="Leave your team", request=None, responses=NO_CONTENT_RESPONSES)
    def post(self, request: Request) -> Response:
        teams.leave_team(self.user)
        return Response(status=204)


@extend_schema(tags=["team"])
class MemberDetailView(AuthenticatedAPIView):
    @extend_schema(summary="Remove a member (owner)", responses=NO_CONTENT_RESPONSES)
    def delete(self, request: Request, pk: int) -> Response:
        teams.remove_member(self.user, pk)
        return Response(status=204)


@extend_schema(tags=["team"])
class TransferOwnershipView(AuthenticatedAPIView):
    @extend_schema(
        summary="Make a member the owner (owner)", request=None, responses=serializers.CurrentTeamSerializer
    )
    def post(self, request: Request, pk: int) -> Response:
        teams.transfer_ownership(self.user, pk, get_site_url(request))
        return Response(serializers.CurrentTeamSerializer(self.get_team_or_404()).data)


@extend_schema(tags=["team"])
class CreateInvitationView(AuthenticatedAPIView):
    @extend_schema(
        summary="Invite an address (owner)",
        request=serializers.InvitationSerializer,
        responses={201: serializers.InvitationSerializer},
    )
    def post(self, request: Request) -> Response:
        email = self.parse_request_body(serializers.InvitationSerializer)["email"]
        invitation = invitations.invite_member(self.user, email, get_site_url(request))
        return Response(serializers.InvitationSerializer(invitation).data, status=201)


@extend_schema(tags=["team"])
class SentInvitationDetailView(AuthenticatedAPIView):
    @extend_schema(summary="Revoke an invitation (owner)", responses=NO_CONTENT_RESPONSES)
    def delete(self, request: Request, pk: int) -> Response:
        invitations.revoke_invitation(self.user, pk)
        return Response(status=204)


@extend_schema(tags=["team"])
class ReceivedInvitationListView(AuthenticatedAPIView):
    @extend_schema(
        summary="Invitations to your address", responses=serializers.InvitationSerializer(many=True)
    )
    def get(self, request: Request) -> Response:
        return Response(
            serializers.InvitationSerializer(invitations.get_received_invitations(self.user), many=True).data
        )


@extend_schema(tags=["team"])
class AcceptInvitationView(AuthenticatedAPIView):
    @extend_schema(summary="Accept an invitation", request=None, responses=serializers.CurrentTeamSerializer)
    def post(self, request: Request, pk: int) -> Response:
        return Response(serializers.CurrentTeamSerializer(invitations.accept_invitation(self.user, pk)).data)


@extend_schema(tags=["team"])
class DeclineInvitationView(AuthenticatedAPIView):
    @extend_schema(summary="Decline an invitation", request=None, responses=NO_CONTENT_RESPONSES)
    def post(self, request: Request, pk: int) -> Response:
        invitations.decline_invitation(self.user, pk)
        return Response(status=204)
