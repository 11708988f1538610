"""Prepares clips and their steps for the explorer's templates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.urls import reverse

from evaluation.datasets import DATASETS
from evaluation.datasets.presentation import ClipExplorer, GraphVariant, StepDescription
from evaluation.vocabulary import normalize_label
from leaderboard.boards.models import Board, DatasetVersion, Frame
from leaderboard.boards.selectors import get_unarchived_boards, load_dataset, load_task
from leaderboard.pages.graph_layout import (
    KeyFrame,
    NodeLinkDiagram,
    assign_colour_indices,
    build_box_overlays,
    build_node_link_diagrams,
)


@dataclass(frozen=True)
class ClipOverview:
    uid: str
    video_uid: str
    split: str
    summaries: Sequence[str]
    step_titles: list[str]


@dataclass(frozen=True)
class ClipMatch:
    clip: ClipOverview
    sample_id: str | None = None
    """Set if the query matched only a sample's id."""


@dataclass(frozen=True)
class _IndexedClip:
    overview: ClipOverview
    normalized_text: str
    sample_ids_by_normalized_id: dict[str, str]


@dataclass(frozen=True)
class VariantPanel:
    variant: GraphVariant
    diagrams: list[NodeLinkDiagram]
    boards: list[Board]
    """The public boards that score the variant."""


@dataclass(frozen=True)
class ClipStep:
    description: StepDescription
    diagrams: list[NodeLinkDiagram]
    frames: list[KeyFrame]
    variant_panels: list[VariantPanel]


def describe_clip(explorer: ClipExplorer[Any], clip: Any) -> ClipOverview:
    """Return the overview of `clip`, as its dataset's `explorer` describes it."""
    return ClipOverview(
        clip.uid, clip.video_uid, clip.split, explorer.get_summaries(clip), explorer.list_step_titles(clip)
    )


def search_clips(version: DatasetVersion, query: str) -> list[ClipMatch]:
    """Return the clips of `version` that have steps and contain `query` in an id, a summary or a title."""
    query, matches = normalize_label(query), []
    for clip in _build_search_index(version, version.file.name):
        sample_ids = clip.sample_ids_by_normalized_id
        if query in clip.normalized_text:
            matches.append(ClipMatch(clip.overview))
        elif sample_id := sample_ids.get(query) or next(
            (sample_ids[key] for key in sample_ids if query in key), None
        ):
            matches.append(ClipMatch(clip.overview, sample_id))
    return matches


@lru_cache(maxsize=4)
def _build_search_index(version: DatasetVersion, file_name: str) -> list[_IndexedClip]:
    """`file_name` is only a cache key: unlike the primary key of `version`, it is never reused."""
    explorer, index = DATASETS[version.dataset_name].explorer, []
    assert explorer is not None
    for clip in load_dataset(version).clips:
        if (overview := describe_clip(explorer, clip)).step_titles:
            texts = dict.fromkeys([clip.uid, clip.video_uid, *overview.summaries, *overview.step_titles])
            sample_ids = {
                normalize_label(sample_id): sample_id for sample_id in explorer.list_sample_ids(clip)
            }
            index.append(_IndexedClip(overview, normalize_label(" | ".join(texts)), sample_ids))
    return index


def build_clip_step(dataset_name: str, split: str, description: StepDescription) -> ClipStep:
    """Return the diagrams and key frames of `description`, a step in `split` of dataset `dataset_name`."""
    triplets = [triplet for variant in description.variants for triplet in variant.triplets]
    graph_objects = [target for _, relation, target in triplets or description.triplets if relation != "verb"]
    box_objects = [label for frame in description.frames for label, _ in frame.labelled_boxes]
    colour_indices = assign_colour_indices([*graph_objects, *box_objects])
    frames_by_name = {f"{frame.graph_id}/{frame.name}": frame for frame in description.frames}
    stored_names = set(
        Frame.objects.filter(dataset_name=dataset_name, name__in=frames_by_name).values_list(
            "name", flat=True
        )
    )
    key_frames = [
        KeyFrame(
            frame.name,
            f"frame {frame.number:,}",
            build_box_overlays(frame.labelled_boxes, colour_indices),
            reverse(
                "frame",
                kwargs={"dataset_name": dataset_name, "graph_id": frame.graph_id, "frame_name": frame.name},
            )
            if name in stored_names
            else None,
        )
        for name, frame in frames_by_name.items()
    ]
    if description.variants:
        panels = _build_variant_panels(dataset_name, split, description.variants, colour_indices)
        return ClipStep(description, [], key_frames, panels)
    return ClipStep(
        description, build_node_link_diagrams(description.triplets, colour_indices), key_frames, []
    )


def _build_variant_panels(
    dataset_name: str, split: str, variants: Sequence[GraphVariant], colour_indices: dict[str, int]
) -> list[VariantPanel]:
    """Return a panel for each of `variants`. The edges that another variant lacks are highlighted."""
    boards = [
        board
        for board in get_unarchived_boards()
        if (board.dataset_spec.name, board.split) == (dataset_name, split) and not board.hidden
    ]
    shared_edges = set.intersection(*({triplet[1:] for triplet in variant.triplets} for variant in variants))
    return [
        VariantPanel(
            variant,
            build_node_link_diagrams(
                variant.triplets,
                colour_indices,
                [triplet for triplet in variant.triplets if triplet[1:] not in shared_edges],
            ),
            [board for board in boards if _has_sample(board, variant.sample_id)],
        )
        for variant in variants
    ]


def _has_sample(board: Board, sample_id: str) -> bool:
    return any(sample.id == sample_id for sample in load_task(board.edition).inputs.samples)
