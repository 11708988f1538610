from random import Random

from rouge_score.rouge_scorer import RougeScorer

from evaluation.tracks.summarization import rouge

ROUGE_TYPES = ["rouge1", "rouge2", "rougeL"]
WORDS = ["cut", "Cut", "cutting", "the", "onion.", "a", "café", "it's", "3,5", "…"]


def test_scores_equal_those_of_rouge_scorer():
    rng, scorer = Random(0), RougeScorer(ROUGE_TYPES)
    for _ in range(1000):
        summary, *references = (
            " ".join(rng.choices(WORDS, k=rng.randint(0, 15))) for _ in range(rng.randint(2, 4))
        )
        expected = scorer.score_multi(references, summary)
        scores = rouge.compute_scores(
            rouge.tokenize_text(summary), [rouge.tokenize_text(reference) for reference in references]
        )
        assert scores == [expected[name].fmeasure for name in ROUGE_TYPES]
