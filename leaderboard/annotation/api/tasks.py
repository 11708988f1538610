"""API views of a member's tasks."""

from typing import Any, cast

import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import JSONParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from evaluation.annotation.graphs import DIRECT_OBJECT
from leaderboard.accounts.models import User
from leaderboard.annotation import assignments, claims, members
from leaderboard.annotation.api import serializers
from leaderboard.annotation.models import Assignment, Member
from leaderboard.annotation.proposals import get_proposal_model


class _MemberView(APIView):
    permission_classes = (IsAuthenticated,)

    def get_member(self) -> Member:
        return members.get_member(self.kwargs["project"], cast(User, self.request.user))

    def parse_body(self, serializer_class: type[Serializer[Any]]) -> dict[str, Any]:
        serializer = serializer_class(data=self.request.data)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


class ClaimView(_MemberView):
    @extend_schema(
        request=serializers.AnnotationClaimSerializer,
        responses={200: serializers.AnnotationTaskSerializer, 204: None},
    )
    def post(self, request: Request, project: str) -> Response:
        """Lease your next task for 30 minutes. An unfinished task comes back first. 204 if there is none."""
        member = self.get_member()
        assignment = claims.claim_task(member, self.parse_body(serializers.AnnotationClaimSerializer)["held"])
        if assignment is None:
            return Response(status=204)
        return _build_task_response(assignments.get_assignment(member, assignment.pk))


class TaskView(_MemberView):
    parser_classes = (JSONParser,)

    @extend_schema(responses=serializers.AnnotationTaskSerializer)
    def get(self, request: Request, project: str, id: int) -> Response:
        """A task that you have claimed, with its draft and current proposals."""
        return _build_task_response(assignments.get_assignment(self.get_member(), id))

    @extend_schema(
        request=serializers.AnnotationResultSerializer, responses=serializers.AnnotationTaskStateSerializer
    )
    def post(self, request: Request, project: str, id: int) -> Response:
        """Submit the result. Repeating the request changes nothing."""
        return _build_state_response(assignments.submit_result(self.get_member(), id, request.data))


class DraftView(_MemberView):
    parser_classes = (JSONParser,)

    @extend_schema(
        request=serializers.AnnotationDraftSerializer, responses=serializers.AnnotationTaskStateSerializer
    )
    def put(self, request: Request, project: str, id: int) -> Response:
        """Store a draft and renew the lease. The draft is also stored if the lease is lost (409)."""
        member = self.get_member()
        draft = self.parse_body(serializers.AnnotationDraftSerializer)["draft"]
        return _build_state_response(assignments.save_draft(member, id, draft))


class LeaseView(_MemberView):
    @extend_schema(request=None, responses=serializers.AnnotationTaskStateSerializer)
    def post(self, request: Request, project: str, id: int) -> Response:
        """Renew the lease. After its expiry, this succeeds if the task still needs a result."""
        return _build_state_response(assignments.renew_lease(self.get_member(), id))


class ReleaseView(_MemberView):
    @extend_schema(
        request=serializers.AnnotationReleaseSerializer, responses=serializers.AnnotationTaskStateSerializer
    )
    def post(self, request: Request, project: str, id: int) -> Response:
        """End the lease, so that others can claim the task. The draft remains."""
        member = self.get_member()
        skip = self.parse_body(serializers.AnnotationReleaseSerializer)["skip"]
        return _build_state_response(assignments.release_task(member, id, skip))


class VocabularyView(_MemberView):
    @extend_schema(responses=serializers.AnnotationVocabularySerializer)
    def get(self, request: Request, project: str) -> Response:
        """Train's labels. The generation tracks skip a graph with any other label."""
        self.get_member()
        vocabulary = get_proposal_model().vocabulary
        relations = [relation for relation in vocabulary.relations if relation != DIRECT_OBJECT]
        return Response({"verbs": vocabulary.verbs, "objects": vocabulary.objects, "relations": relations})


class ProgressView(_MemberView):
    @extend_schema(responses=serializers.AnnotationProgressSerializer)
    def get(self, request: Request, project: str) -> Response:
        """How many tasks you have submitted."""
        results = self.get_member().assignments.filter(state=Assignment.State.SUBMITTED)
        return Response({"submitted_count": results.count()})


def _build_task_response(assignment: Assignment) -> Response:
    task = msgspec.to_builtins(assignments.describe_assignment(assignment))
    return Response(task, headers={"Cache-Control": "no-store"})


def _build_state_response(assignment: Assignment) -> Response:
    return Response(serializers.AnnotationTaskStateSerializer(assignment).data)
