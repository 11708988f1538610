from leaderboard.boards.selectors import get_board, load_task


def test_a_team_opens_any_sample_and_no_other_team_can(board, create_user, upload_submission, client):
    user, task = create_user("Alpha"), load_task(board.edition)
    submission = upload_submission(user, board, 0.5)
    url = f"{submission.get_absolute_url()}sample/"
    client.force_login(user)
    assert f'action="{url}"' in client.get(submission.get_absolute_url()).text
    for index, expected_count in ((0, 2), (-1, 1)):  # Only the first half of the predictions is correct.
        target = task.labels["live"].targets[index]
        page = client.get(url, {"id": task.inputs.samples[index].id}).text
        assert page.count(f"{target.verb} <strong>{target.noun}</strong>") == expected_count
    assert "has no sample with this id" in client.get(url, {"id": "unknown"}).text

    client.force_login(create_user("Beta"))
    assert client.get(url, {"id": task.inputs.samples[0].id}).status_code == 403


def test_detection_board_has_a_prior_whose_samples_show_both_boxes(site, organiser, fetch_page):
    board = get_board("easg-det", "sample")
    submission, task = board.submissions.get(), load_task(board.edition)
    assert "No-video prior" in fetch_page(board.get_absolute_url()).main_text
    assert "By outcome" in fetch_page(submission.get_absolute_url()).main_text
    page = fetch_page(f"{submission.get_absolute_url()}sample/?id={task.inputs.samples[0].id}", organiser)
    predicted_frame, true_frame = page.select(".frames figure")
    assert predicted_frame.select(".outline")
    assert len(true_frame.select(".outline")) == sum(map(len, task.labels["live"].targets[0].boxes))
