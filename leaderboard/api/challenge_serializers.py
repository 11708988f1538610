"""Serializers of the challenge API's requests and responses."""

from rest_framework import serializers
from rest_framework.fields import (
    BooleanField,
    CharField,
    ChoiceField,
    DateTimeField,
    FloatField,
    IntegerField,
    ListField,
)

from leaderboard.api.pagination import DefaultPagination
from leaderboard.api.serializers import EntrySerializer, ResponseSerializer
from leaderboard.challenges.models import Registration
from leaderboard.submissions.models import Part


class RankingPageSerializer(serializers.Serializer):  # type: ignore[type-arg]
    page = IntegerField(required=False, min_value=1, help_text="The page of each ranking, from 1.")
    page_size = IntegerField(
        required=False, min_value=1, max_value=DefaultPagination.max_page_size, help_text="Rows per page."
    )


class RegistrationRequestSerializer(serializers.Serializer):  # type: ignore[type-arg]
    accept_rules = BooleanField(help_text="Must be true.")


class RegistrationSerializer(ResponseSerializer):
    challenge = CharField(source="challenge.slug")
    team = CharField()
    status = ChoiceField(Registration.Status.values)
    created_at = DateTimeField()
    decided_at = DateTimeField(allow_null=True)
    rejection_reason = CharField()


class ResultChangeSerializer(ResponseSerializer):
    board = CharField()
    summary = CharField()
    reason = CharField()
    created_at = DateTimeField()


class AnnouncementSerializer(ResponseSerializer):
    title = CharField()
    text = CharField()
    posted_at = DateTimeField()


class ChallengeSerializer(ResponseSerializer):
    slug = CharField()
    name = CharField()
    url = CharField(source="get_absolute_url")
    state = ChoiceField(["upcoming", "open", "closed"])
    opens_at = DateTimeField()
    closes_at = DateTimeField()
    rules = CharField()
    contact = CharField()
    requires_code = BooleanField()
    requires_registration = BooleanField()
    boards = ListField(source="boards.all", child=CharField())


class BoardRankingSerializer(ResponseSerializer):
    track = CharField(source="board.track")
    split = CharField(source="board.split")
    part = ChoiceField(Part.values)
    board_state = CharField(source="board.get_state")
    deadline = DateTimeField()
    count = IntegerField(source="entry_count", help_text="The length of `results` over all pages.")
    results = EntrySerializer(source="entries", many=True)


class OverallSerializer(ResponseSerializer):
    rank = IntegerField()
    team = CharField()
    mean_rank = FloatField()
    boards_entered = IntegerField(source="entered_board_count")


class ChallengeDetailSerializer(ChallengeSerializer):
    announcements = AnnouncementSerializer(source="published_announcements", many=True)
    rankings = BoardRankingSerializer(source="ranking.board_rankings", many=True)
    overall = OverallSerializer(source="ranking.overall_rows", many=True)
    team_count = IntegerField(help_text="The length of `overall` over all pages. No ranking is longer.")
    result_changes = ResultChangeSerializer(
        source="load_result_changes",
        many=True,
        help_text="Since the reveal, or the close if no board is hidden.",
    )
