from tests.ego4d_tracks import EGO4D_TRACKS


def test_home_shows_example_graph_and_leaders(board, user, upload_submission, fetch_page):
    assert len(fetch_page("/").select(".leader")) == len(EGO4D_TRACKS)
    upload_submission(user, board, 1.0, method="Oracle")
    page = fetch_page("/")
    assert "Oracle" in page.get_texts(f".leader[href='{board.get_absolute_url()}']")[0]
    assert page.get_texts(".node-link .verb") == ["slice"]
    assert len(page.select(".start li")) == 3
