"""Consensus retrieval and composed summaries."""

import pytest
from pycocoevalcap.cider.cider import Cider

from baselines.method import MethodError
from baselines.registry import METHODS
from baselines.runner import compute_predictions
from baselines.summarization import composed, consensus
from baselines.summarization.expected_cider import ExpectedCiderScorer, SquaredIdfTable, tokenize_text
from baselines.summarization.neighbours import NearestNeighbourIndex
from baselines.summarization.phrases import iter_opening_clauses, iter_summary_clauses
from baselines.summarization.slot_filling import LabelsByRole, SummaryTemplate, group_labels_by_role
from evaluation.tracks.summarization.types import ClipSample
from tests.baselines.clip_factories import build_train_dataset, parse_actions

TRAIN = build_train_dataset(
    (
        "whisk batter, with fork; pour batter",
        "Camera wearer was in a galley and whisked the batter with a fork.",
    ),
    ("whisk batter; crack egg", "Camera wearer was in a galley, cracked an egg and whisked the batter."),
    ("whisk batter; whisk batter", "A parrot watched."),
    ("sand hull, with block", "Camera wearer was in a boatyard and sanded the hull with a block."),
    ("varnish oar, with rag; sand oar", "Camera wearer was in a boatyard and varnished the oar with a rag."),
    ("prune hedge, with shears", "Camera wearer was in an orchard and pruned the hedge with shears."),
)


def predict_summary(method, text, train=TRAIN):
    return method.fit(train, None)(ClipSample("", parse_actions(text)))


def compute_cider(summaries, references):
    def normalize_texts(texts):
        return [" ".join(tokenize_text(text)) for text in texts]

    hypotheses = {index: normalize_texts([text]) for index, text in enumerate(summaries)}
    return Cider().compute_score(dict(enumerate(map(normalize_texts, references))), hypotheses)


def test_expected_cider_equals_cider_for_one_reference():
    # With no n-gram shared between clips, every n-gram has one idf, here as in CIDEr.
    reference, hypothesis = "she sanded the old hull with a block", "he sanded the old hull"
    _, (expected_score, _) = compute_cider([hypothesis, "x"], [[reference], ["y"]])
    assert expected_score > 0
    assert ExpectedCiderScorer([(reference, 1)], SquaredIdfTable([]))(hypothesis) == pytest.approx(
        expected_score
    )


def test_expected_cider_scales_with_reference_weight_and_idf():
    squared_idf = SquaredIdfTable([["the hull"], ["the oar"], ["the mast"]])
    scorer = ExpectedCiderScorer([("the hull", 0.75), ("the oar", 0.25)], squared_idf)
    assert scorer("hull") == pytest.approx(3 * scorer("oar"))
    assert scorer("oar") > scorer("the") > scorer("mast") == 0


def test_singleton_weight_scales_only_singleton_ngrams():
    squared_idf = SquaredIdfTable([["red hull"], ["blue oar"], ["blue oar"]])
    unweighted_scorer, downweighted_scorer = (
        ExpectedCiderScorer([("red hull", 0.5), ("blue oar", 0.5)], squared_idf, singleton_weight)
        for singleton_weight in (1, 0)
    )
    assert downweighted_scorer("blue oar") == unweighted_scorer("blue oar")
    assert downweighted_scorer("red hull") == pytest.approx(unweighted_scorer("red hull") / 2)


def test_neighbour_weights_follow_shared_objects_or_are_uniform():
    neighbours = NearestNeighbourIndex(TRAIN)
    weights = [weight for _, weight in neighbours.get_weighted_references(parse_actions("lift hedges"), 2)]
    assert weights[-1] > 0.99
    assert [
        weight for _, weight in neighbours.get_weighted_references(parse_actions("tune lute"), 2)
    ] == pytest.approx([1 / 6] * 6)


def test_consensus_prefers_majority_over_nearest_summary():
    train = build_train_dataset(
        ("whisk batter", "Dozed."),
        *[("whisk batter; lift bowl", "Cooked in a galley.")] * 3,
        *[("sand hull", "Sanded.")] * 4,
    )
    nearest, _ = max(
        NearestNeighbourIndex(train).get_weighted_references(parse_actions("whisk batter"), 1),
        key=lambda reference: reference[1],
    )
    assert nearest == "Dozed."
    assert predict_summary(consensus, "whisk batter", train) == "Cooked in a galley."


def test_labels_are_grouped_and_ranked_by_role():
    clip = parse_actions(
        "take saw; cut plank, with saw, on bench; cut plank; sand rail, with left hand; drop saw"
    )
    assert group_labels_by_role(clip) == LabelsByRole(["plank", "rail"], ["saw"], ["bench"], ["cut", "sand"])


def test_placeholders_are_filled_by_role():
    source_labels = group_labels_by_role(parse_actions("sand hull, with block, on trestle"))
    template = SummaryTemplate("Sanded two hulls with a block on a trestle, unblocked.", source_labels)
    target_labels = group_labels_by_role(parse_actions("sweep porch, with broom"))
    assert template.fill_placeholders(target_labels) == "swept two porches with a broom on a _, unblocked."


def test_labels_are_regex_escaped():
    template = SummaryTemplate(
        "Cut the a.c and the abc.", group_labels_by_role(parse_actions("cut a.c; cut ("))
    )
    assert (
        template.fill_placeholders(group_labels_by_role(parse_actions(r"cut \1")))
        == r"cut the \1 and the abc."
    )


def test_extracted_clauses_are_self_contained_and_name_clip_objects():
    text = "Camera wearer was in a shed, she oiled two hinges and then wiped her hinge. He fed a goat."
    assert list(iter_opening_clauses([text])) == ["Camera wearer was in a shed"]
    assert list(iter_summary_clauses([text], parse_actions("lift hinge"))) == ["oiled two hinges"]


def test_composed_summary_takes_location_from_train_and_actions_from_clip():
    text = predict_summary(composed, "sand mast, with pumice; sand mast, with pumice; lift oar")
    assert text.startswith("Camera wearer was in a boatyard")
    assert "sanded the mast with a pumice" in text
    assert "hull" not in text


def test_composed_accepts_train_summaries_without_clauses():
    text = predict_summary(
        composed, "tune lute", build_train_dataset(("take cup", "?"), ("wash cup", "Tea."))
    )
    assert text == "Camera wearer was in a room and tuned the lute."


@pytest.mark.parametrize("method", [consensus, composed])
def test_train_split_without_summaries_is_rejected(method):
    with pytest.raises(MethodError, match="no summaries"):
        method.fit(build_train_dataset(("take cup",)), None)


@pytest.mark.parametrize("name", ["consensus", "composed"])
def test_trained_methods_outperform_template_on_sample(name, sample_dataset, get_task):
    task = get_task("summarization")
    references = [target.references for target in task.labels["live"].targets]
    trained_score, template_score = (
        compute_cider(compute_predictions(METHODS[method_name], sample_dataset, task.inputs), references)[0]
        for method_name in (name, "template")
    )
    assert trained_score > template_score
