from itertools import combinations

import numpy as np
import pytest

from baselines.actions import get_objects, get_verb_noun_pair
from baselines.summarization import SELECTION_NAMES, story
from baselines.summarization.influence import (
    RESTART_PROBABILITY,
    compute_influence,
    compute_link_bounds,
    compute_story_coherence,
    count_objects,
    rank_influential_objects,
)
from baselines.summarization.salience import compute_importance
from baselines.summarization.selection import (
    SELECTION_STRATEGIES,
    select_object_driven_actions,
    select_shortest_path_actions,
    select_uniform_actions,
)
from baselines.summarization.story import select_story_actions
from tests.baselines.clip_factories import parse_actions

COOKING_ACTIONS = parse_actions(
    "take knife; cut onion, with knife, on board; open window; wash board; fry onion, in pan; "
    "stir pan, with spoon; drop knife; lick spoon"
)


def compute_stationary_distribution(clip, start, sink=None):
    """Return the walk's distribution over actions by power iteration. `sink` absorbs it until a restart."""
    names = list(dict.fromkeys(name for action in clip for name in get_objects(action)))
    transitions = np.zeros((len(clip) + len(names),) * 2)
    for row, action in enumerate(clip):
        for name in get_objects(action):
            transitions[row, len(clip) + names.index(name)] = transitions[
                len(clip) + names.index(name), row
            ] = 1
    identity = np.eye(len(transitions))
    if sink is not None:
        transitions[len(clip) + sink] = identity[len(clip) + sink]
    transitions /= transitions.sum(axis=1, keepdims=True)
    distribution = identity[start]
    for _ in range(120):
        distribution = (
            RESTART_PROBABILITY * identity[start] + (1 - RESTART_PROBABILITY) * distribution @ transitions
        )
    return distribution[: len(clip)]


def test_influence_equals_visit_decrease_when_object_is_a_sink():
    influences = compute_influence(COOKING_ACTIONS)
    for start in range(len(COOKING_ACTIONS)):
        for sink in range(influences.shape[2]):
            expected_decrease = compute_stationary_distribution(
                COOKING_ACTIONS, start
            ) - compute_stationary_distribution(COOKING_ACTIONS, start, sink)
            np.testing.assert_allclose(influences[start, :, sink], expected_decrease, atol=1e-12)


def test_influence_of_two_actions_on_one_object():
    # The object's stationary probability is 3/4 / (1 + 3/4), and 3/8 of it moves to the second action.
    assert compute_influence(parse_actions("take cup; wash cup"))[0, 1] == pytest.approx([3 / 7 * 3 / 8])


def test_influence_is_transitive_and_requires_a_path():
    total = compute_influence(COOKING_ACTIONS).sum(axis=2)
    take_knife, open_window, fry_onion = 0, 2, 4
    assert total[take_knife, fry_onion] > 0
    assert total[take_knife, open_window] == 0


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        pytest.param([[3, 0], [0, 2]], 2, id="minimum link"),
        pytest.param([[3, 1], [0, 0]], 0, id="zero link"),
        pytest.param([[3, 2, 1]], 5, id="two objects in a link"),
        pytest.param(np.eye(5), 4 / 5, id="four objects in a chain"),
        # Sets A, B, A. With activation x in the outer links, A needs 2x - 1 in the middle one; B gets the
        # rest.
        pytest.param([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 0, 0]], 4 / 3, id="one activation per object"),
        pytest.param([[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 1]], 2, id="contiguous activations"),
    ],
)
def test_coherence_matches_worked_examples(links, expected):
    assert compute_story_coherence(np.array(links, dtype=float)) == pytest.approx(expected)


def test_link_bound_is_an_upper_bound_on_coherence():
    influences = compute_influence(COOKING_ACTIONS)
    bounds = compute_link_bounds(influences)
    for chain in combinations(range(len(COOKING_ACTIONS)), 4):
        assert (
            compute_story_coherence(influences[chain[:-1], chain[1:]])
            <= bounds[chain[:-1], chain[1:]].min() + 1e-9
        )


@pytest.mark.parametrize("k", [2, 3, 4])
def test_search_matches_exhaustive_optimum(k):
    influences, importance = compute_influence(COOKING_ACTIONS), np.array(compute_importance(COOKING_ACTIONS))
    chains = list(combinations(range(len(COOKING_ACTIONS)), k))
    max_link_bound = max(compute_link_bounds(influences)[chain[:-1], chain[1:]].min() for chain in chains)

    def compute_objective(chain):
        return (
            story.STORY_WEIGHT * compute_story_coherence(influences[chain[:-1], chain[1:]] / max_link_bound)
            + story.IMPORTANCE_WEIGHT * importance[list(chain)].mean()
            + story.DIVERSITY_WEIGHT
            * story._compute_diversity(COOKING_ACTIONS, k)[chain[:-1], chain[1:]].mean()
        )

    assert compute_objective(tuple(select_story_actions(COOKING_ACTIONS, k))) == pytest.approx(
        max(map(compute_objective, chains))
    )


def test_coherence_breaks_importance_ties(monkeypatch):
    clip = parse_actions("fill kettle; open window; feed cat; comb hair; brew tea, from kettle; fold towel")
    assert select_story_actions(clip, 2) == [0, 4]
    monkeypatch.setattr(story, "STORY_WEIGHT", 0)
    assert select_story_actions(clip, 2) != [0, 4]


def test_repeated_action_is_selected_once():
    clip = parse_actions("; ".join(["knead dough"] * 30 + ["open oven", "bake dough"] + ["knead dough"] * 30))
    assert len({get_verb_noun_pair(clip[index]) for index in select_story_actions(clip, 3)}) == 3


@pytest.mark.parametrize("select_actions", SELECTION_STRATEGIES.values())
@pytest.mark.parametrize("k", [0, 1, 2, 5, 12])
def test_selection_returns_k_ascending_indices(select_actions, k, get_task):
    edge_case_clips = [
        (),
        parse_actions("take cup"),
        parse_actions("; ".join(["take cup"] * 14)),
        parse_actions("a 1; b 2; c 3; d 4"),
    ]
    for clip in (
        *edge_case_clips,
        *(sample.graphs for sample in get_task("summarization").inputs.samples[:4]),
    ):
        selected_indices = select_actions(clip, k)
        assert len(selected_indices) == min(k, len(clip))
        assert selected_indices == [index for index in range(len(clip)) if index in selected_indices]


def test_uniform_selection_returns_segment_centres():
    assert select_uniform_actions(parse_actions("; ".join(["take cup"] * 9)), 3) == [1, 4, 7]


def test_selection_option_lists_every_strategy():
    assert tuple(SELECTION_STRATEGIES) == SELECTION_NAMES


@pytest.mark.parametrize("k", [2, 3, 4, 5])
def test_shortest_path_matches_exhaustive_search(k, get_task):
    for sample in get_task("summarization").inputs.samples[:5]:
        actions = sample.graphs[:12]
        distances, last_index = story.compute_label_distances(actions), len(actions) - 1
        paths = [(0, *inner, last_index) for inner in combinations(range(1, last_index), k - 2)]
        lengths = {path: distances[path[:-1], path[1:]].sum() for path in paths}
        assert lengths[tuple(select_shortest_path_actions(actions, k))] == pytest.approx(
            min(lengths.values())
        )


def test_shortest_path_spaces_equal_actions_evenly():
    assert select_shortest_path_actions(parse_actions("; ".join(["take cup"] * 9)), 3) == [0, 4, 8]


def test_object_driven_selection_shows_each_important_object_once():
    clip = parse_actions("open window; take dough; knead dough; knead dough; wash bowl; dry bowl; feed cat")
    assert select_object_driven_actions(clip, 2) == [2, 4]
    assert select_object_driven_actions(clip, 4) == [0, 2, 4, 6]


def test_most_frequent_object_need_not_be_influential():
    clip = parse_actions("touch phone; " * 5 + "take knife; cut onion, with knife; wash knife")
    assert count_objects(clip).most_common(1) == [("phone", 5)]
    names, shares = zip(*rank_influential_objects(clip), strict=True)
    assert names == ("knife", "onion")
    assert sum(shares) == pytest.approx(1)
    assert rank_influential_objects(clip[:5]) == rank_influential_objects(()) == []
