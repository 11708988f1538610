"""The summarization results of the dataset's paper, by split."""

from ...datasets.ego4d_easg.spec import PAPER_CITATION
from ..published_results import PublishedResults, parse_result_rows

PAPER_RESULTS = {
    "trainval": PublishedResults(
        PAPER_CITATION,
        "Table 5",
        "The paper names neither its implementations of the metrics nor its cleaning of the references, "
        "and its METEOR looks like NLTK's, which runs much higher.",
        parse_result_rows(
            "cider rouge_1 rouge_2 rouge_l bleu_1 bleu_2 bleu_3 bleu_4 meteor",
            {
                "GPT-3.5 on narrations": "19.99 37.7 14.0 34.4 42.0 24.0 11.7 6.7 29.43",
                "GPT-3.5 on EASGs": "13.79 33.3 10.7 31.4 37.3 19.0 7.8 4.2 26.30",
                "GPT-3.5 on verb-noun pairs": "9.42 31.5 10.3 29.7 35.7 18.6 7.6 3.9 26.09",
            },
        ),
        is_comparable=False,
    )
}
