from evaluation.datasets.ego4d_easg.spec import EGO4D_EASG


def test_statistics_match_imported_dataset(site, sample_dataset, fetch_page):
    page, statistics = fetch_page("/dataset/"), EGO4D_EASG.compute_statistics(sample_dataset)
    assert page.get_texts("tbody tr:last-child td")[0] == f"{len(sample_dataset.clips):,}"
    expected_counts = [distribution.counts for distribution in statistics.distributions]
    assert len(expected_counts) == 4
    for chart, counts in zip(page.select(".chart"), expected_counts, strict=True):
        assert "{}: {:,}".format(*counts[0]) in [title.get_text() for title in chart.select("title")]
    assert len(page.select(".counts li")) == sum(map(len, expected_counts))
    assert "@inproceedings" in page.main_text
