"""The default method name must not reveal the file's name."""

import httpx

import easg


def test_anonymous_submission_does_not_show_its_file_name(
    server_with_worker, run_cli, write_predictions, working_directory
):
    path = write_predictions(0.5)
    path = (working_directory / path).rename(working_directory / "alpha_lab_run3.json")
    submissions = [
        run_cli("submit", path, "--public", "--anonymous", "--json").json(),
        easg.submit(path, "anticipation-t5", "sample", public=True, anonymous=True),
    ]
    with easg.Client.configured() as client:
        for submission in submissions:
            response = httpx.get(f"{client.url}/api/v1/submissions/{submission['id']}/", trust_env=False)
            assert response.json()["method"] == "Unnamed method"
            assert "alpha_lab" not in response.text
