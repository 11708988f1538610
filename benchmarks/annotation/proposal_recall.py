"""The share of published indirect edges that the proposals contain."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchmarks.annotation.published_graphs import iter_published_graphs
from evaluation.annotation.graphs import HANDS, GraphAnnotation
from evaluation.annotation.proposals import Proposal, ProposalModel
from evaluation.datasets.ego4d_easg.annotations import Clip
from evaluation.datasets.ego4d_easg.source import NARRATIONS_PATH
from evaluation.vocabulary import normalize_label


@dataclass(frozen=True)
class ProposalExample:
    """What the site has when it serves an annotate task, and the edges that were published for it."""

    annotation_id: str
    narration: str
    earlier_graphs: Sequence[GraphAnnotation]
    targets: frozenset[Proposal]

    def get_seeded_pair(self, model: ProposalModel) -> tuple[str, str]:
        """Return the verb and noun of the narration. The published pair includes later corrections."""
        return model.extract_verb_and_noun(self.narration) or ("", "")

    def propose_edges(self, model: ProposalModel) -> list[Proposal]:
        return model.propose_edges(self.narration, *self.get_seeded_pair(model), self.earlier_graphs)


class _AuthorsNarration(msgspec.Struct):
    preposition_object_pairs: list[dict[str, str]] = []


class _AuthorsNarrationFile(msgspec.Struct):
    mappings: list[dict[str, _AuthorsNarration]]


def list_examples(clips: Iterable[Clip], pending_graph_count: int = 0) -> list[ProposalExample]:
    """Return an example for each grounded graph of `clips`.

    Its history has the clip's graphs with an earlier PNR frame, except the last `pending_graph_count`.
    """
    examples = []
    for clip in clips:
        items = list(iter_published_graphs(clip))
        for item in items:
            location = item.source.location
            history = [other.graph for other in items if other.source.location.pnr < location.pnr]
            examples.append(
                ProposalExample(
                    location.annotation_ids[0],
                    item.narration,
                    history[: max(len(history) - pending_graph_count, 0)],
                    frozenset(Proposal(edge.relation, edge.target) for edge in item.graph.edges),
                )
            )
    return examples


def count_hits(examples: Sequence[ProposalExample], proposals: Iterable[Iterable[Proposal]]) -> int:
    """Return the number of targets of `examples` that are in the corresponding item of `proposals`."""
    return sum(
        len(example.targets.intersection(items)) for example, items in zip(examples, proposals, strict=True)
    )


def read_authors_proposals(annotation_directory: Path) -> dict[str, list[Proposal]]:
    """Return by annotation id the authors' part-of-speech pairs, and "with" for their three hand buttons."""
    data = (annotation_directory / NARRATIONS_PATH).read_bytes()
    return {
        annotation_id: [Proposal("with", hand) for hand in HANDS]
        + [
            Proposal(normalize_label(preposition), normalize_label(label))
            for pair in narration.preposition_object_pairs
            for label, preposition in pair.items()
        ]
        for mapping in msgspec.json.decode(data, type=_AuthorsNarrationFile).mappings
        for annotation_id, narration in mapping.items()
    }
