def test_unknown_board_returns_404_with_the_board_names(site, client):
    response = client.get("/api/v1/boards/edge-cls/val/leaderboard/")
    assert (response.status_code, "edge-cls/sample" in response.json()["detail"]) == (404, True)


def test_not_found_error_returns_json_404(create_user, get_api_client):
    response = get_api_client(create_user("Alpha")).delete("/api/v1/me/tokens/987654/")
    assert (response.status_code, response.json()) == (
        404,
        {"detail": "There is no token with the id 987654."},
    )
