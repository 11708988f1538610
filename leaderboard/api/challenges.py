"""API views of challenges."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from leaderboard.accounts.api.views import AuthenticatedAPIView
from leaderboard.api.challenge_serializers import (
    ChallengeDetailSerializer,
    ChallengeSerializer,
    RankingPageSerializer,
    RegistrationRequestSerializer,
    RegistrationSerializer,
)
from leaderboard.api.pagination import DefaultPagination
from leaderboard.api.serializers import AttributeProxy
from leaderboard.challenges import registration
from leaderboard.challenges.models import Challenge
from leaderboard.challenges.ranking import compute_challenge_ranking


class ChallengeListView(APIView):
    @extend_schema(operation_id="challenges_list", responses=ChallengeSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The challenges, the one that closes last first."""
        return Response(ChallengeSerializer(Challenge.objects.prefetch_related("boards"), many=True).data)


class ChallengeDetailView(APIView):
    @extend_schema(parameters=[RankingPageSerializer], responses=ChallengeDetailSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """A challenge's rules, announcements and rankings. With `page` or `page_size`, one page of each."""
        challenge = get_object_or_404(Challenge, slug=slug)
        query = RankingPageSerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        ranking = compute_challenge_ranking(challenge)
        team_count = len(ranking.overall_rows)
        if parameters := query.validated_data:
            page_size = parameters.get("page_size", DefaultPagination.page_size)
            ranking = ranking.slice_rows(parameters.get("page", 1), page_size)
        return Response(
            ChallengeDetailSerializer(AttributeProxy(challenge, ranking=ranking, team_count=team_count)).data
        )


class RegistrationView(AuthenticatedAPIView):
    @extend_schema(responses=RegistrationSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Your team's registration for a challenge."""
        challenge = get_object_or_404(Challenge, slug=slug)
        if team_registration := registration.get_registration(challenge, self.get_team_or_404()):
            return Response(RegistrationSerializer(team_registration).data)
        raise NotFound(f"Your team has not registered for “{challenge}”.")

    @extend_schema(request=RegistrationRequestSerializer, responses=RegistrationSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Accept a challenge's rules and register your team. Repeating it returns the same registration."""
        challenge = get_object_or_404(Challenge, slug=slug)
        body = self.parse_request_body(RegistrationRequestSerializer)
        return Response(RegistrationSerializer(registration.register_team(self.user, challenge, **body)).data)
