from baselines import key_steps
from leaderboard.pages.preload import preload_explorer


def test_preload_explorer_caches_key_steps(site):
    key_steps._select_story_steps.cache_clear()
    preload_explorer()
    assert key_steps._select_story_steps.cache_info().currsize == 1
