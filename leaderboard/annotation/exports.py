"""Writes a project's final graphs in the master format."""

from collections import defaultdict
from dataclasses import dataclass

from django.db import transaction

from evaluation.annotation.export import AnnotatedAction, AnnotatedClip, encode_master_file
from evaluation.annotation.linking import link_graphs, suggest_links
from leaderboard.accounts.models import User
from leaderboard.annotation.models import UNFINISHED_STAGES, Action, Clip, Project
from leaderboard.annotation.progress import get_unfinished_clips
from leaderboard.annotation.stored_graphs import decode_graph
from leaderboard.audit import log
from leaderboard.core.exceptions import ConflictError


@dataclass(frozen=True)
class ProjectSnapshot:
    """The state of a project's clips at one instant."""

    actions_by_clip: dict[Clip, list[Action]]
    """The actions with a final graph, in time order."""
    unfinished_clips: set[Clip]
    unfinished_action_count: int


@dataclass(frozen=True)
class MasterExport:
    content: bytes
    clip_count: int
    graph_count: int
    unfinished_action_count: int


def export_master_file(actor: User | None, project: Project) -> MasterExport:
    """Return every final graph of `project`, and log the export. Raises ConflictError if there is none."""
    snapshot = take_snapshot(project)
    if not snapshot.actions_by_clip:
        raise ConflictError(
            f"“{project}” has no final graph yet. Unfinished actions: {snapshot.unfinished_action_count:,}."
        )
    export = MasterExport(
        encode_clips(snapshot.actions_by_clip),
        len(snapshot.actions_by_clip),
        sum(map(len, snapshot.actions_by_clip.values())),
        snapshot.unfinished_action_count,
    )
    detail = f"{export.graph_count:,} graphs in {export.clip_count:,} clips"
    log.record_event(actor, "exported annotations", project, detail)
    return export


@transaction.atomic
def take_snapshot(project: Project) -> ProjectSnapshot:
    """Read `project` under its lock, so that each clip's links match its graphs."""
    project.lock_row()
    clips = project.clips.select_related("video").in_bulk()
    actions = Action.objects.filter(clip__project=project)
    actions_by_clip = defaultdict(list)
    for action in actions.filter(stage=Action.Stage.MERGED):
        actions_by_clip[clips[action.clip_id]].append(action)
    unfinished_action_count = actions.filter(stage__in=UNFINISHED_STAGES).count()
    return ProjectSnapshot(dict(actions_by_clip), set(get_unfinished_clips(project)), unfinished_action_count)


def encode_clips(actions_by_clip: dict[Clip, list[Action]]) -> bytes:
    """Return the master file of `actions_by_clip`. A clip that nobody has linked gets the suggested links."""
    clips = sorted(actions_by_clip, key=lambda clip: clip.uid)
    return encode_master_file(_build_annotated_clip(clip, actions_by_clip[clip]) for clip in clips)


def _build_annotated_clip(clip: Clip, actions: list[Action]) -> AnnotatedClip:
    graphs = {str(action.uid): decode_graph(action.graph) for action in actions}
    graphs = link_graphs(graphs, clip.links or suggest_links(graphs))
    return AnnotatedClip(
        clip.uid,
        clip.video.uid,
        clip.video.frame_size,
        [
            AnnotatedAction(str(action.uid), action.frame_numbers, graphs[str(action.uid)])
            for action in actions
        ],
        [clip.summary] if clip.summary else [],
    )
