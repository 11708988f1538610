import pytest
from msgspec.structs import replace

from benchmarks.annotation.proposal_recall import count_hits, list_examples
from benchmarks.annotation.simulation import list_true_graphs, simulate_annotation
from evaluation.annotation.proposal_features import build_candidates
from evaluation.annotation.proposals import FEATURE_WEIGHTS, Proposal, build_proposal_model
from evaluation.held_out import HELD_OUT_SPLIT, build_held_out_dataset
from tests.evaluation.annotation.graph_factories import create_graph


@pytest.fixture(scope="module")
def model(sample_dataset):
    return build_proposal_model(sample_dataset)


@pytest.mark.parametrize(
    ("narration", "expected"),
    [
        ("#C C picks up the knives from the table.", ("pick up", "knife")),
        ("CameraWearer washes a plate with her left hand #unsure", ("wash", "plate")),
        ("", None),
    ],
)
def test_the_verb_and_noun_come_from_the_narration(model, narration, expected):
    assert model.extract_verb_and_noun(narration) == expected


@pytest.mark.parametrize("has_dataset", [True, False])
def test_narrated_edges_are_proposed_even_outside_the_vocabulary(model, has_dataset):
    model = model if has_dataset else build_proposal_model(None)
    proposals = model.propose_edges("C puts the cup into the kiln with his left hand", "put", "cup")
    assert {Proposal("into", "kiln"), Proposal("with", "left hand")} <= set(proposals)
    assert len(set(proposals)) == 8


def test_edges_of_the_clips_earlier_graphs_are_proposed(model):
    earlier_graphs = [create_graph("with chisel:1", verb="carve", noun="wood")] * 3
    arguments = ("C carves the wood", "carve", "wood")
    assert Proposal("with", "chisel") not in model.propose_edges(*arguments)
    assert Proposal("with", "chisel") in model.propose_edges(*arguments, earlier_graphs)[:3]


@pytest.mark.parametrize("narration", ["", "#", "\0 ✂ with", "with the " * 10_000], ids=range(4))
def test_any_narration_gets_proposals(model, narration):
    assert Proposal("with", "right hand") in model.propose_edges(narration, "", "")


def test_proposals_do_not_depend_on_other_splits_than_train(model, sample_dataset):
    train_model = build_proposal_model(
        replace(sample_dataset, clips=sample_dataset.select_split("train").clips)
    )
    for example in list_examples(sample_dataset.select_split("sample").clips)[::10]:
        assert example.propose_edges(model) == example.propose_edges(train_model)


def test_every_weight_has_a_feature(model):
    assert build_candidates(model.counts, "", "", "", []).features.keys() == FEATURE_WEIGHTS.keys()


def test_recall_on_real_held_out_clips_does_not_regress(real_dataset):
    dataset = build_held_out_dataset(real_dataset)
    model, examples = build_proposal_model(dataset), list_examples(dataset.select_split(HELD_OUT_SPLIT).clips)
    hit_count = count_hits(examples, [example.propose_edges(model) for example in examples])
    assert hit_count / sum(len(example.targets) for example in examples) > 0.92


def test_simulated_validation_recovers_more_graphs_than_majority_voting(sample_dataset):
    graphs = list_true_graphs(sample_dataset)[:150]
    noiseless = simulate_annotation(graphs, 0, [0], seed=0)
    assert (noiseless.validated[0].graph_rate, noiseless.question_count) == (1, 0)
    result = simulate_annotation(graphs, 0.3, [0, 0.5], seed=0)
    assert result.single.graph_rate < result.majority.graph_rate < result.validated[0].graph_rate
    assert result.validated[0.5].graph_rate < result.validated[0].graph_rate
    assert result.single.mean_iou < result.validated[0].mean_iou
