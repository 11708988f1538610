"""Proposes edges to a member, from the site's train split and the member's own graphs."""

from functools import lru_cache
from threading import Lock
from typing import Any

from evaluation.annotation.proposals import ANNOTATED_DATASET, Proposal, ProposalModel, build_proposal_model
from leaderboard.annotation.models import Action, Assignment, Member, Project
from leaderboard.annotation.stored_graphs import decode_graph
from leaderboard.annotation.task_names import ANNOTATE
from leaderboard.boards.models import DatasetVersion
from leaderboard.boards.selectors import get_public_dataset_version, load_dataset

MAX_EARLIER_GRAPH_COUNT = 100

_model_lock = Lock()


def get_proposal_model() -> ProposalModel:
    """Return the model of the site's public data, cached per process."""
    version = get_public_dataset_version(ANNOTATED_DATASET)
    with _model_lock:  # Simultaneous first claims would each build it.
        return _build_model(version, version.file.name if version else None)


def preload_proposal_model() -> None:
    """Build the model before the first claim needs it, if the site has a project."""
    if Project.objects.exists():
        get_proposal_model()


def propose_edges(member: Member, action: Action) -> list[Proposal]:
    """Return the proposals for `action`. Other members' graphs must stay unseen, so they are unused."""
    earlier_assignments = Assignment.objects.filter(
        member=member,
        state=Assignment.State.SUBMITTED,
        task__kind=ANNOTATE,
        task__clip=action.clip_id,
        task__action__pnr__lt=action.pnr,
    )
    results = earlier_assignments.order_by("-task__action__pnr").values_list("result", flat=True)
    earlier_graphs = list(map(decode_graph, results[:MAX_EARLIER_GRAPH_COUNT]))[::-1]
    return get_proposal_model().propose_edges(action.narration, action.verb, action.noun, earlier_graphs)


@lru_cache(maxsize=2)
def _build_model(version: DatasetVersion | None, file_name: str | None) -> ProposalModel:
    """`file_name` is part of the cache key, because a restore can reuse the primary key of `version`."""
    dataset: Any = load_dataset(version) if version else None  # Of ANNOTATED_DATASET.
    return build_proposal_model(dataset)
