"""Reads the authors' annotation files into a `Dataset`."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import msgspec

from ...errors import DataError
from ...video.frame_files import KEY_FRAME_NAMES
from ...vocabulary import Box, Triplet, Vocabulary, find_first_duplicate, normalize_label
from ..array_pickles import ArrayUnpickler
from ..base import SYNTHETIC_SPLIT, is_synthetic_directory
from .annotations import Action, Boxes, Clip, Dataset, Graph, Location, Slot

GENERATION_DIRECTORY = "easg-generation/annts_in_new_format"
VOCABULARY_PATHS = tuple(
    f"{GENERATION_DIRECTORY}/{name}.txt" for name in ("verbs", "objects", "relationships")
)
PICKLE_PATHS = {split: f"{GENERATION_DIRECTORY}/easg_{split}.pkl" for split in ("train", "val")}
DOWNSTREAM_PATH = "easg-downstream/ALL_GRAPHS_FOR_DOWNSTREAM.json"
NARRATIONS_PATH = "easg-labeling-system/input-preparation/narration_annotation_mappings_unict_all.json"
SOURCE_FILE_PATHS = (*VOCABULARY_PATHS, *PICKLE_PATHS.values(), DOWNSTREAM_PATH, NARRATIONS_PATH)

BOX_GRID_SIZE = (400, 300, 400, 300)


class _DownstreamClip(msgspec.Struct):
    split: Literal["train", "val"]
    video_uid: str
    summaries: list[str]
    graphs: list[tuple[int, int, int, tuple[str, str, str]]]  # pnr, pre, post, (triplets, verb, noun)


class _Narration(msgspec.Struct):
    narration_text: str


class _NarrationFile(msgspec.Struct):
    mappings: list[dict[str, _Narration]]


def read_source(directory: Path) -> Dataset:
    """Return the dataset in `directory`, which has the layout of the authors' repository.

    Raises DataError if a file is unreadable or inconsistent with the others.
    """
    is_synthetic = is_synthetic_directory(directory)
    vocabulary = Vocabulary(*(_read_labels(directory / relative_path) for relative_path in VOCABULARY_PATHS))
    with _translate_read_errors(directory / DOWNSTREAM_PATH):
        downstream = msgspec.json.decode(
            _read_text(directory / DOWNSTREAM_PATH), type=dict[str, _DownstreamClip]
        )
    with _translate_read_errors(directory / NARRATIONS_PATH):
        mappings = msgspec.json.decode(_read_text(directory / NARRATIONS_PATH), type=_NarrationFile).mappings
    narrations = {key: value.narration_text for mapping in mappings for key, value in mapping.items()}

    graphs: dict[str, list[Graph]] = defaultdict(list)
    for split, relative_path in PICKLE_PATHS.items():
        with (
            _translate_read_errors(directory / relative_path),
            (directory / relative_path).open("rb") as file,
        ):
            for key, entry in ArrayUnpickler(file).load().items():
                uid = key.rpartition("_")[0]
                if uid not in downstream or downstream[uid].split != split:
                    raise ValueError(f"{Path(DOWNSTREAM_PATH).name} has no {split} clip {uid}")
                graphs[uid] += _iter_graphs(key, entry, uid, downstream[uid].video_uid, vocabulary)

    clips = []
    with _translate_read_errors(directory / DOWNSTREAM_PATH):
        for uid, clip in sorted(downstream.items()):
            sorted_graphs = tuple(sorted(graphs[uid], key=lambda graph: graph.location.pnr))
            split = SYNTHETIC_SPLIT if is_synthetic and clip.split == "val" else clip.split
            actions = _parse_actions(uid, clip, sorted_graphs, narrations)
            summaries = tuple(map(clean_summary, clip.summaries))
            clips.append(Clip(uid, clip.video_uid, split, sorted_graphs, actions, summaries))
    return Dataset(vocabulary, tuple(clips), is_synthetic)


def build_ordered_slots(
    relations: Mapping[str, Iterable[str]],
    boxes: Mapping[str, Sequence[set[Box]]],
    tie_breaks: Mapping[str, str],
) -> tuple[Slot, ...]:
    """Return a slot per object in `relations`, sorted by its `boxes` per frame, then by `tie_breaks`.

    The source order and the exact coordinates both reveal the direct object, so the slots are reordered and
    the boxes quantized.
    """
    source_order = list(relations)
    exact_boxes = {label: [sorted(frame_boxes) for frame_boxes in boxes[label]] for label in source_order}
    return tuple(
        Slot(
            label,
            tuple(sorted(set(relations[label]))),
            Boxes(
                *(tuple(dict.fromkeys(map(_quantize_box, frame_boxes))) for frame_boxes in exact_boxes[label])
            ),
            source_order.index(label),
        )
        for label in sorted(source_order, key=lambda label: (exact_boxes[label], tie_breaks[label]))
    )


def clean_summary(text: str) -> str:
    """Return `text` without annotation tags, with normalized spacing and the subject `c` expanded."""
    text = re.sub(r"^#Summary *(#Camera wearer *)?", "", text)
    text = re.sub(r"#unsure|#", " ", text, flags=re.IGNORECASE)
    text = re.sub(r"^\s*c\b", "Camera wearer", text)
    text = re.sub(r"(?<=[a-z])( ?[.,])(?=[A-Za-z])", r"\1 ", text)
    return " ".join(text.split())


def normalize_triplets(triplets: Iterable[Sequence[str]]) -> tuple[Triplet, ...]:
    """Return `triplets` with normalized labels and without duplicates, in their original order."""
    return tuple(
        dict.fromkeys(
            (normalize_label(source), normalize_label(relation), normalize_label(target))
            for source, relation, target in triplets
        )
    )


@contextmanager
def _translate_read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A corrupt pickle can raise almost any exception.
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error) or "it is damaged"
        raise DataError(
            f"Cannot read {path}: {cause}. Restore the authors' file, or use --download."
        ) from error


def _read_text(path: Path) -> str:
    return path.read_text("utf-8-sig")


def _read_labels(path: Path) -> tuple[str, ...]:
    with _translate_read_errors(path):
        labels = tuple(filter(None, map(str.strip, _read_text(path).splitlines())))
        if not labels:
            raise ValueError("it is empty")
        if duplicate_label := find_first_duplicate(labels):
            raise ValueError(f"it lists {duplicate_label!r} twice")
        return labels


def _quantize_box(box: Box) -> Box:
    x, y, width, height = (
        round(round(value * size) / size, 6) for value, size in zip(box, BOX_GRID_SIZE, strict=True)
    )
    return x, y, width, height


def _iter_graphs(
    key: str, entry: Any, clip_uid: str, video_uid: str, vocabulary: Vocabulary
) -> Iterator[Graph]:
    rows_by_verb: dict[str, list[tuple[str, Any]]] = defaultdict(list)
    for annotation_id, rows in entry["annotations"].items():
        for row in rows:
            rows_by_verb[row["verb"]].append((annotation_id, row))
    pre, pnr, post = (int(entry["clip_frame_number"][frame_name]) for frame_name in KEY_FRAME_NAMES)

    for number, (verb, rows) in enumerate(rows_by_verb.items(), 1):
        graph_id = key if number == 1 else f"{key}_{number}"
        relations: dict[str, list[str]] = defaultdict(list)
        boxes: dict[str, list[set[Box]]] = defaultdict(lambda: [set() for _ in KEY_FRAME_NAMES])
        for _, row in rows:
            label = row["obj"]
            if not (
                verb in vocabulary.verbs
                and label in vocabulary.objects
                and row["rel"] in vocabulary.relations
            ):
                triplet = f"({verb}, {label}, {row['rel']})"
                raise ValueError(f"{key} has {triplet}, which the vocabulary files beside it do not allow")
            relations[label].append(row["rel"])
            for frame_name, frame_boxes in zip(KEY_FRAME_NAMES, boxes[label], strict=True):
                if frame_name in row["bbox"]:
                    frame_boxes.update(map(tuple, row["bbox"][frame_name].tolist()))
        tie_breaks = {
            label: hashlib.sha256(f"{graph_id}/{label}".encode()).hexdigest() for label in relations
        }
        annotation_ids = tuple(dict.fromkeys(annotation_id for annotation_id, _ in rows))
        location = Location(clip_uid, video_uid, pre, pnr, post, annotation_ids)
        yield Graph(graph_id, verb, build_ordered_slots(relations, boxes, tie_breaks), location)


def _parse_actions(
    uid: str, clip: _DownstreamClip, graphs: Sequence[Graph], narrations: Mapping[str, str]
) -> tuple[Action, ...]:
    rows = [row for row in clip.graphs if row[3][0]]
    annotation_ids_by_pnr: dict[int, tuple[str, ...]] = defaultdict(tuple)
    for graph in graphs:
        annotation_ids_by_pnr[graph.location.pnr] += graph.location.annotation_ids
    # Some clips count frames from the start of their video.
    offset_counts = Counter(row[0] - pnr for row in rows for pnr in annotation_ids_by_pnr)
    offset = max(offset_counts, key=offset_counts.__getitem__, default=0)

    actions = []
    for pnr, pre, post, (triplets, verb, noun) in rows:
        edges = [triplet.split(" - ") for triplet in triplets.split("; ")]
        if any(len(edge) != 3 for edge in edges):
            raise ValueError(
                f"clip {uid} has {triplets!r} where triplets such as 'cut - with - knife' belong"
            )
        clip_pnr = pnr - offset
        annotation_ids = next(
            (
                annotation_ids_by_pnr[candidate]
                for candidate in (clip_pnr, clip_pnr - 1, clip_pnr + 1)
                if candidate in annotation_ids_by_pnr
            ),
            (),
        )
        actions.append(
            Action(
                normalize_label(verb),
                normalize_label(noun),
                normalize_triplets(edges),
                narrations.get(annotation_ids[0]) if annotation_ids else None,
                Location(uid, clip.video_uid, pre - offset, clip_pnr, post - offset, annotation_ids),
            )
        )
    return tuple(actions)
