"""Agreement between annotators, and with reference graphs, for each stage."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from itertools import combinations
from math import comb
from typing import Self

from msgspec import Struct
from msgspec.structs import astuple

from .alignment import align_instances
from .boxes import list_frame_ious
from .graphs import GraphAnnotation, strip_instance_suffix
from .linking import InstanceLinks
from .questions import ACTION_QUESTION_ID, VerbNounPair, find_disagreements


class GraphAgreement(Struct, frozen=True):
    """Summable statistics of pairs of graphs. Each rate is from 0 to 1, or None without observations."""

    pair_count: int = 0
    same_action_count: int = 0
    same_graph_count: int = 0
    common_edge_count: int = 0
    edge_count: int = 0
    """The indirect edges of both graphs, so a common edge counts twice."""
    iou_sum: float = 0.0
    box_pair_count: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def action_rate(self) -> float | None:
        """The fraction of pairs with the same verb and noun."""
        return _compute_ratio(self.same_action_count, self.pair_count)

    @property
    def graph_rate(self) -> float | None:
        """The fraction of pairs with the same triplets."""
        return _compute_ratio(self.same_graph_count, self.pair_count)

    @property
    def edge_f1(self) -> float | None:
        return _compute_ratio(2 * self.common_edge_count, self.edge_count)

    @property
    def mean_iou(self) -> float | None:
        """Over the objects and key frames for which both graphs have a box."""
        return _compute_ratio(self.iou_sum, self.box_pair_count)


class DecisionAgreement(Struct, frozen=True):
    """Summable counts of a validator's or linker's decisions."""

    agreeing_count: int = 0
    decision_count: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.agreeing_count + other.agreeing_count, self.decision_count + other.decision_count
        )

    @property
    def rate(self) -> float | None:
        return _compute_ratio(self.agreeing_count, self.decision_count)


def compare_graphs(graph: GraphAnnotation, reference: GraphAnnotation) -> GraphAgreement:
    """Return the agreement of `graph` with `reference`. It is symmetric."""
    first, second = align_instances([graph, reference])
    ious = [
        iou
        for name in first.object_names
        for iou in list_frame_ious(first.get_boxes(name), second.get_boxes(name))
    ]
    return GraphAgreement(
        pair_count=1,
        same_action_count=int((first.verb, first.noun) == (second.verb, second.noun)),
        same_graph_count=int(first.triplets == second.triplets),
        common_edge_count=len(first.edges & second.edges),
        edge_count=len(first.edges) + len(second.edges),
        iou_sum=sum(ious),
        box_pair_count=len(ious),
    )


def compute_annotator_agreement[AnnotatorT: Hashable](
    actions: Iterable[Mapping[AnnotatorT, GraphAnnotation]],
) -> tuple[GraphAgreement, dict[AnnotatorT, GraphAgreement]]:
    """Return the agreement of all pairs of annotators of the same action, and of each annotator's pairs.

    Each of `actions` has its graphs by annotator.
    """
    total = GraphAgreement()
    by_annotator: dict[AnnotatorT, GraphAgreement] = {}
    for graphs in actions:
        for annotators in combinations(graphs, 2):
            agreement = compare_graphs(graphs[annotators[0]], graphs[annotators[1]])
            total += agreement
            for annotator in annotators:
                by_annotator[annotator] = by_annotator.get(annotator, GraphAgreement()) + agreement
    return total, by_annotator


def compare_answers_with_majority(
    graphs: Iterable[GraphAnnotation], answers: Mapping[str, int], seeded_pair: VerbNounPair | None = None
) -> DecisionAgreement:
    """Count the valid `answers` that equal the choice of most `graphs`, among questions with a majority."""
    disagreements = find_disagreements(graphs, seeded_pair)
    aligned_graphs = disagreements.graphs
    votes_by_question = {
        item.question.id: [item.edge_options.index(graph.edges & item.edges) for graph in aligned_graphs]
        for item in disagreements.edge_questions
    }
    if len(disagreements.pairs) > 1:
        votes_by_question[ACTION_QUESTION_ID] = [
            disagreements.pairs.index((graph.verb, graph.noun)) for graph in aligned_graphs
        ]
    matches = [
        answers[question_id] == option
        for question_id, votes in votes_by_question.items()
        for option in set(votes)
        if 2 * votes.count(option) > len(votes)
    ]
    return DecisionAgreement(sum(matches), len(matches))


def compare_links(first: InstanceLinks, second: InstanceLinks) -> DecisionAgreement:
    """Count the pairs of objects with one label that `first` and `second` both link, or both separate.

    This is the Rand index, so it does not depend on the instance numbers. Both describe the same graphs.
    """
    objects = [
        (strip_instance_suffix(name), number, second[uid][name])
        for uid, numbers in first.items()
        for name, number in numbers.items()
    ]
    pair_count = _count_equal_pairs(label for label, _, _ in objects)
    disagreeing_count = (
        _count_equal_pairs((label, number) for label, number, _ in objects)
        + _count_equal_pairs((label, number) for label, _, number in objects)
        - 2 * _count_equal_pairs(objects)
    )
    return DecisionAgreement(pair_count - disagreeing_count, pair_count)


def _count_equal_pairs(values: Iterable[Hashable]) -> int:
    return sum(comb(count, 2) for count in Counter(values).values())


def _compute_ratio(numerator: float, denominator: float) -> float | None:
    return numerator / denominator if denominator else None
