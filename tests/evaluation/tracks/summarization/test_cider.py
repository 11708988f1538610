import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocoevalcap.cider.cider import Cider

from evaluation.tracks.summarization.cider import CiderScorer

WORDS = st.sampled_from("abcd")
SUMMARIES = st.lists(WORDS, max_size=12).map(" ".join)
REFERENCES = st.lists(st.lists(WORDS, min_size=1, max_size=12).map(" ".join), min_size=1, max_size=3)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(SUMMARIES, REFERENCES), min_size=1, max_size=5))
def test_each_clip_scores_as_in_pycocoevalcap(clips):
    summaries, references = zip(*clips, strict=True)
    _, expected = Cider().compute_score(
        dict(enumerate(map(list, references))), {index: [text] for index, text in enumerate(summaries)}
    )
    assert CiderScorer(references).compute_scores(summaries) == pytest.approx(expected, abs=1e-12)
