"""The bodies of the annotation API. Results are validated by their TaskKind; these describe them."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, DictField, FloatField, IntegerField, ListField

from leaderboard.annotation.claims import MAX_HELD_TASK_COUNT

MAX_ID = 2**63 - 1


class _Serializer(serializers.Serializer[Any]):
    pass


# Without the types, the schema of a nullable value is a `oneOf` that null matches twice.
@extend_schema_field({"type": ["object", "array", "string", "number", "boolean"]})
class _DraftField(serializers.JSONField):
    pass


class AnnotationClaimSerializer(_Serializer):
    held = ListField(
        child=IntegerField(min_value=1, max_value=MAX_ID),
        max_length=MAX_HELD_TASK_COUNT,
        default=list,
        help_text="The ids of tasks that you have open. The answer is another task, to preload.",
    )


class AnnotationReleaseSerializer(_Serializer):
    skip = BooleanField(default=False, help_text="Whether you never want this task again.")


class AnnotationDraftSerializer(_Serializer):
    draft = _DraftField(allow_null=True, help_text="Any JSON value, of at most 256 KB.")


class AnnotationBoxSerializer(_Serializer):
    left, top, width, height = FloatField(), FloatField(), FloatField(), FloatField()


def _build_groundings_field(**options: Any) -> DictField:
    help_text = "Boxes in pixels, by key frame (pre, pnr, post) and object name."
    return DictField(child=DictField(child=AnnotationBoxSerializer()), help_text=help_text, **options)


def _build_triplets_field(**options: Any) -> ListField:
    triplet_field = ListField(child=CharField(), min_length=3, max_length=3)
    return ListField(child=triplet_field, help_text="As in the master file.", **options)


class AnnotationFramesSerializer(_Serializer):
    pre, pnr, post = CharField(), CharField(), CharField()


class AnnotationProposalSerializer(_Serializer):
    relation, object = CharField(), CharField()


class AnnotationQuestionSerializer(_Serializer):
    id, text = CharField(), CharField()
    kind = CharField(help_text="action, preposition, hand or spatial.")
    options = ListField(child=CharField())


class _ActionSerializer(_Serializer):
    narration, verb, noun = CharField(), CharField(), CharField()
    frames = AnnotationFramesSerializer(allow_null=True, help_text="Paths on this site.")
    video = CharField(required=False, help_text="The path of five seconds of video, or of the whole clip.")


class AnnotationLinkGraphSerializer(_ActionSerializer):
    id = CharField()
    triplets, groundings = _build_triplets_field(), _build_groundings_field()
    instances = DictField(child=IntegerField(), help_text="The suggested instance number of each object.")


class AnnotationTaskStateSerializer(_Serializer):
    id = IntegerField()
    state = CharField(help_text="claimed, submitted, skipped or discarded.")
    lease_expires_at = serializers.DateTimeField(allow_null=True)


class AnnotationTaskSerializer(AnnotationTaskStateSerializer, _ActionSerializer):
    kind = CharField(help_text="mark, annotate, validate, link or compare.")
    draft = _DraftField(allow_null=True)
    proposals = AnnotationProposalSerializer(many=True, help_text="Edges from the verb, best first.")
    width, height = IntegerField(required=False), IntegerField(required=False)
    groundings = _build_groundings_field(required=False)
    questions = AnnotationQuestionSerializer(many=True, required=False, help_text="validate")
    graphs = AnnotationLinkGraphSerializer(many=True, required=False, help_text="link")
    clip = CharField(required=False, help_text="mark and link")
    frame_template = CharField(required=False, help_text="mark: a frame's path, with `{number}`.")
    frame_rate = FloatField(required=False, help_text="mark")
    first_frame = IntegerField(required=False, help_text="mark")
    frame_count = IntegerField(required=False, help_text="mark")
    question = CharField(required=False, help_text="compare")
    summaries = ListField(child=CharField(), required=False, help_text="compare: two, in random order.")


class AnnotationMarkSerializer(_Serializer):
    pre, pnr, post, narration = IntegerField(), IntegerField(), IntegerField(), CharField()


class AnnotationResultSerializer(_Serializer):
    """Only the fields of the task's kind. An annotate task takes `triplets` and `groundings`."""

    triplets, groundings = _build_triplets_field(required=False), _build_groundings_field(required=False)
    answers = DictField(child=IntegerField(), required=False, help_text="validate: option index by question.")
    instances = DictField(
        child=DictField(child=IntegerField()),
        required=False,
        help_text="link: corrected instance numbers, by graph id and object name.",
    )
    actions = AnnotationMarkSerializer(many=True, required=False, help_text="mark")
    summary = CharField(required=False, allow_blank=True, help_text="mark")
    choice = IntegerField(
        min_value=0, max_value=1, required=False, help_text="compare: an index into summaries."
    )


class AnnotationVocabularySerializer(_Serializer):
    verbs, objects, relations = (ListField(child=CharField()) for _ in range(3))


class AnnotationProgressSerializer(_Serializer):
    submitted_count = IntegerField()
