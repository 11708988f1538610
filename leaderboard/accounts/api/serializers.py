from typing import Any

from drf_spectacular.utils import extend_schema_field, extend_schema_serializer
from rest_framework import serializers

from evaluation.datasets import DEFAULT_DATASET
from leaderboard.accounts import invitations, licence, teams
from leaderboard.accounts.models import Team, User
from leaderboard.accounts.names import MAX_NAME_LENGTH
from leaderboard.accounts.time_zones import get_time_zone_names


class MemberSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    email = serializers.CharField(source="user.email")
    is_owner = serializers.BooleanField()
    joined_at = serializers.DateTimeField()


class InvitationSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    email = serializers.EmailField(max_length=254)
    team = serializers.CharField(source="team.name", read_only=True)
    mailed = serializers.BooleanField(
        source="is_email_sent", read_only=True, help_text="False if the mail failed. It is valid even so."
    )
    expires_at = serializers.DateTimeField(read_only=True)


@extend_schema_serializer(component_name="OwnTeam")
class CurrentTeamSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=MAX_NAME_LENGTH)
    banned_at = serializers.DateTimeField(read_only=True, allow_null=True)
    ban_reason = serializers.CharField(read_only=True)
    members = serializers.SerializerMethodField()
    invitations = serializers.SerializerMethodField()

    @extend_schema_field(MemberSerializer(many=True))
    def get_members(self, team: Team) -> Any:
        return MemberSerializer(teams.get_active_memberships(team), many=True).data

    @extend_schema_field(InvitationSerializer(many=True))
    def get_invitations(self, team: Team) -> Any:
        return InvitationSerializer(invitations.get_sent_invitations(team), many=True).data


class LicenceSerializer(serializers.Serializer[Any]):
    access = serializers.ChoiceField(
        [status.value for status in licence.LicenceStatus],
        read_only=True,
        help_text="Whether this account can read real data.",
    )
    holder = serializers.CharField()
    confirmed_at = serializers.DateTimeField(allow_null=True)
    approved_at = serializers.DateTimeField(allow_null=True)

    def to_representation(self, user: User) -> dict[str, Any]:
        """Serialize the licence state of `user` for `context["dataset_spec"]`, or for the default dataset."""
        spec = self.context.get("dataset_spec", DEFAULT_DATASET)
        confirmation = licence.find_confirmation(user, spec)
        return super().to_representation(
            {
                "access": licence.get_licence_status(user, spec).value,
                "holder": confirmation.holder if confirmation else "",
                "confirmed_at": confirmation and confirmation.confirmed_at,
                "approved_at": confirmation and confirmation.approved_at,
            }
        )


class LicenceConfirmationSerializer(serializers.Serializer[Any]):
    confirmed = serializers.BooleanField(help_text="True states that you hold the dataset's licence.")
    holder = serializers.CharField(
        max_length=licence.MAX_HOLDER_LENGTH, default="", allow_blank=True, help_text="Who signed it."
    )

    def validate_confirmed(self, confirmed: bool) -> bool:
        if not confirmed:
            raise serializers.ValidationError("Send true to confirm that you hold the dataset's licence.")
        return confirmed


class AccountSerializer(serializers.Serializer[Any]):
    email = serializers.CharField(read_only=True)
    organiser = serializers.BooleanField(source="is_staff", read_only=True)
    team = serializers.CharField(source="membership.team.name", read_only=True, allow_null=True)
    licence = LicenceSerializer(source="*", read_only=True)
    time_zone = serializers.CharField(help_text="An IANA name, such as Europe/Rome.")
    mail_slow_results = serializers.BooleanField()

    def validate_time_zone(self, name: str) -> str:
        if name not in get_time_zone_names():
            raise serializers.ValidationError("Unknown time zone. Give an IANA name, such as Europe/Rome.")
        return name


class DeletionSerializer(serializers.Serializer[Any]):
    email = serializers.CharField(help_text="The account's address.")
    password = serializers.CharField(
        default="", allow_blank=True, trim_whitespace=False, help_text="Needed if the account has one."
    )


class TokenSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=MAX_NAME_LENGTH)
    hint = serializers.CharField(source="prefix", read_only=True, help_text="How the token starts.")
    parent = serializers.IntegerField(  # type: ignore[assignment]
        source="parent_id",
        read_only=True,
        allow_null=True,
        help_text="The id of the token that made this one. Revoking it revokes this one.",
    )
    created_at = serializers.DateTimeField(read_only=True)
    active_on = serializers.DateField(
        source="last_used_on", read_only=True, help_text="The last day (UTC) it was made or used."
    )


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(read_only=True, help_text="Shown only in this answer.")
