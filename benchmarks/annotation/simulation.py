"""`python -m benchmarks.annotation.simulation DATA`: merge simulated annotations of the published graphs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import click

from benchmarks.annotation.published_graphs import iter_published_graphs
from evaluation.annotation.agreement import GraphAgreement, compare_graphs
from evaluation.annotation.graphs import HANDS, Edge, GraphAnnotation, Grounding, build_graph
from evaluation.annotation.merging import merge_graphs
from evaluation.annotation.questions import ACTION_QUESTION_ID, Disagreements, find_disagreements
from evaluation.datasets.base import SYNTHETIC_SPLIT
from evaluation.datasets.ego4d_easg.annotations import Dataset
from evaluation.datasets.ego4d_easg.source import read_source

ANNOTATOR_COUNT = 3
ANNOTATOR_ERROR_RATES = (0.05, 0.1, 0.2, 0.4)
VALIDATOR_ERROR_RATES = (0.0, 0.05, 0.1, 0.2)
BOX_JITTER = 0.1
"""The standard deviation of each coordinate's error, as a fraction of the box's size."""


class SimulatedAnnotator:
    """Copies a graph with independent errors. Wrong labels have their frequencies in `graphs`.

    With probability `error_rate`, each edge is omitted or gets another relation or object, and the graph gets
    an extra edge. The verb and the noun are each wrong with a quarter of that probability.
    """

    def __init__(self, graphs: Sequence[GraphAnnotation], error_rate: float, rng: Random) -> None:
        self.error_rate, self.rng = error_rate, rng
        self.verbs, self.nouns = [graph.verb for graph in graphs], [graph.noun for graph in graphs]
        self.edges = [edge for graph in graphs for edge in sorted(graph.edges)]
        self.relations = [edge.relation for edge in self.edges]

    def annotate_action(self, truth: GraphAnnotation) -> GraphAnnotation:
        verb, noun = (
            self._sample_other_label(labels, label) if self.rng.random() < self.error_rate / 4 else label
            for labels, label in ((self.verbs, truth.verb), (self.nouns, truth.noun))
        )
        edges = [noisy_edge for edge in sorted(truth.edges) if (noisy_edge := self._perturb_edge(edge))]
        if self.rng.random() < self.error_rate:
            edges.append(self.rng.choice(self.edges))
        groundings = {
            frame_name: {name: self._perturb_box(box) for name, box in boxes.items()}
            for frame_name, boxes in truth.groundings.items()
        }
        return build_graph(verb, noun, edges, groundings)

    def _perturb_edge(self, edge: Edge) -> Edge | None:
        if self.rng.random() >= self.error_rate:
            return edge
        objects = HANDS if edge.target in HANDS else self.nouns
        other_relation = edge._replace(relation=self._sample_other_label(self.relations, edge.relation))
        other_object = edge._replace(target=self._sample_other_label(objects, edge.target))
        return self.rng.choice([None, other_relation, other_object])

    def _perturb_box(self, box: Grounding) -> Grounding:
        x, y, width, height = (self.rng.gauss(0, BOX_JITTER) for _ in range(4))
        return Grounding(
            box.left + x * box.width,
            box.top + y * box.height,
            box.width * max(1 + width, BOX_JITTER),
            box.height * max(1 + height, BOX_JITTER),
        )

    def _sample_other_label(self, labels: Sequence[str], label: str) -> str:
        while (other_label := self.rng.choice(labels)) == label:
            pass
        return other_label


@dataclass(frozen=True)
class SimulationResult:
    """Agreement with the true graphs."""

    single: GraphAgreement
    majority: GraphAgreement
    validated: dict[float, GraphAgreement]
    """By the validator's error rate."""
    validated_action_count: int
    question_count: int


def list_true_graphs(dataset: Dataset) -> list[GraphAnnotation]:
    """Return the graphs of val, or of the sample if `dataset` is synthetic."""
    clips = dataset.select_split(SYNTHETIC_SPLIT if dataset.is_synthetic else "val").clips
    return [item.graph for clip in clips for item in iter_published_graphs(clip)]


def answer_questions(
    disagreements: Disagreements, truth: GraphAnnotation, error_rate: float, rng: Random
) -> dict[str, int]:
    """Return the options closest to `truth`, each replaced by a random other one with `error_rate`."""
    answers = {}
    if len(disagreements.pairs) > 1:
        distances = [(verb != truth.verb) + (noun != truth.noun) for verb, noun in disagreements.pairs]
        answers[ACTION_QUESTION_ID] = distances.index(min(distances))
    for item in disagreements.edge_questions:
        distances = [len(edges ^ truth.edges) for edges in item.edge_options]
        answers[item.question.id] = distances.index(min(distances))
    for question in disagreements.questions:
        if rng.random() < error_rate:
            option_count = len(question.options)
            answers[question.id] = (answers[question.id] + rng.randrange(1, option_count)) % option_count
    return answers


def merge_by_majority(graphs: Sequence[GraphAnnotation]) -> GraphAnnotation:
    """Return the most frequent verb and noun, and the edges that most `graphs` have."""
    edge_counts = Counter(edge for graph in graphs for edge in graph.edges)
    return build_graph(
        Counter(graph.verb for graph in graphs).most_common(1)[0][0],
        Counter(graph.noun for graph in graphs).most_common(1)[0][0],
        (edge for edge, count in edge_counts.items() if 2 * count > len(graphs)),
    )


def simulate_annotation(
    true_graphs: Sequence[GraphAnnotation],
    error_rate: float,
    validator_error_rates: Sequence[float],
    seed: int,
) -> SimulationResult:
    """Annotate each of `true_graphs` ANNOTATOR_COUNT times with `error_rate`, and merge the copies."""
    rng = Random(seed)
    annotator = SimulatedAnnotator(true_graphs, error_rate, rng)
    single = majority = GraphAgreement()
    validated = dict.fromkeys(validator_error_rates, GraphAgreement())
    question_counts = []
    for truth in true_graphs:
        graphs = [annotator.annotate_action(truth) for _ in range(ANNOTATOR_COUNT)]
        single += compare_graphs(graphs[0], truth)
        majority += compare_graphs(merge_by_majority(graphs), truth)
        disagreements = find_disagreements(graphs)
        question_counts.append(len(disagreements.questions))
        for rate in validator_error_rates:
            merged = merge_graphs(graphs, answer_questions(disagreements, truth, rate, rng))
            assert merged is not None
            validated[rate] += compare_graphs(merged, truth)
    return SimulationResult(
        single, majority, validated, sum(map(bool, question_counts)), sum(question_counts)
    )


@click.command()
@click.argument("data_directory", metavar="DATA", type=click.Path(exists=True, path_type=Path))
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def main(data_directory: Path, seed: int) -> None:
    """Print how often each way of merging returns the true graph of DATA's val split."""
    graphs = list_true_graphs(read_source(data_directory))
    header = [
        *("Annotator error", "One annotator", "Majority vote"),
        *(f"Validator error {rate:.0%}" for rate in VALIDATOR_ERROR_RATES),
        *("Actions validated", "Questions per action", "Box IoU, one", "Box IoU, merged"),
    ]
    click.echo(f"{len(graphs):,} graphs, simulated annotators, seed {seed}.\n")
    click.echo(f"| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for error_rate in ANNOTATOR_ERROR_RATES:
        result = simulate_annotation(graphs, error_rate, VALIDATOR_ERROR_RATES, seed)
        cells = [
            f"{error_rate:.0%}",
            *(f"{x.graph_rate:.1%}" for x in (result.single, result.majority, *result.validated.values())),
            f"{result.validated_action_count / len(graphs):.0%}",
            f"{result.question_count / len(graphs):.2f}",
            *(f"{x.mean_iou:.2f}" for x in (result.single, result.validated[0])),
        ]
        click.echo(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
