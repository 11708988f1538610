from evaluation.tracks.scoring_cache import cache_during_scoring, open_scoring_cache


def test_a_result_is_reused_only_within_one_block_and_for_the_same_objects():
    compute_sum = cache_during_scoring(sum)
    values = [1]
    with open_scoring_cache():
        assert compute_sum(values) == 1
        values.append(2)
        assert compute_sum(values) == 1
        assert [compute_sum([value]) for value in range(3)] == [0, 1, 2]
    assert compute_sum(values) == 3
    values.append(3)
    assert compute_sum(values) == 6
