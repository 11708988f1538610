"""The annotation pipeline's edge proposals, and its merging of simulated annotations."""

import statistics
from functools import partial

from benchmarks.annotation.proposal_recall import count_hits, list_examples, read_authors_proposals
from benchmarks.annotation.simulation import list_true_graphs, simulate_annotation
from benchmarks.harness import BenchmarkCase, BenchmarkContext, Measurement, time_call
from evaluation.annotation.proposals import PROPOSAL_COUNT, build_proposal_model

MIN_PROPOSAL_RECALL = 0.92
ANNOTATOR_ERROR_RATE, VALIDATOR_ERROR_RATE = 0.2, 0.05


def measure_proposals(context: BenchmarkContext) -> Measurement:
    """Measure the median time of one action's proposals, and their recall beside the authors'."""
    model = build_proposal_model(context.dataset)
    clips = context.dataset.select_split(context.resolve_split("val")).clips
    examples = list_examples(clips)
    results = [time_call(partial(example.propose_edges, model)) for example in examples]
    authors_proposals = read_authors_proposals(context.annotation_directory)
    edge_count = sum(len(example.targets) for example in examples)
    recall, preloaded_recall, authors_recall = (
        count_hits(examples, proposals) / edge_count
        for proposals in (
            (result.value for result in results),
            (example.propose_edges(model) for example in list_examples(clips, pending_graph_count=1)),
            (authors_proposals.get(example.annotation_id, []) for example in examples),
        )
    )
    note = (
        f"the top {PROPOSAL_COUNT} contain {recall:.1%} of {edge_count:,} indirect edges "
        f"({preloaded_recall:.1%} without the previous graph); the authors' contain {authors_recall:.1%}"
    )
    return Measurement(
        statistics.median(result.elapsed_seconds for result in results),
        note=note,
        constraints_satisfied=recall >= MIN_PROPOSAL_RECALL,
    )


def measure_merging(context: BenchmarkContext) -> Measurement:
    """Measure the simulation's time per action, and how often the true graph returns."""
    graphs = list_true_graphs(context.dataset)
    timed = time_call(
        partial(simulate_annotation, graphs, ANNOTATOR_ERROR_RATE, (0, VALIDATOR_ERROR_RATE), context.seed)
    )
    correct, erring = timed.value.validated.values()
    note = (
        f"{ANNOTATOR_ERROR_RATE:.0%} annotator error: the true graph returns for {correct.graph_rate:.1%} of "
        f"{len(graphs):,} actions, for {erring.graph_rate:.1%} with {VALIDATOR_ERROR_RATE:.0%} validator "
        f"error, and for {timed.value.majority.graph_rate:.1%} by majority vote"
    )
    return Measurement(timed.elapsed_seconds / len(graphs), note=note)


CASES = (
    BenchmarkCase(
        "edge-proposals",
        f"One action's edge proposals, with a recall of {MIN_PROPOSAL_RECALL:.0%}",
        "",
        measure_proposals,
        max_seconds=0.01,
    ),
    BenchmarkCase("graph-merging", "Three simulated annotations of one action, merged", "", measure_merging),
)
