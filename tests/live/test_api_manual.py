"""The example in docs/api.md, as a reader would paste it into a shell."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

API_DOCS_PATH = Path(__file__).parents[2] / "docs" / "api.md"


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_curl_example_uploads_a_valid_file(site, team_tokens):
    site.start_server()
    (example,) = re.findall(r"```sh\n(.*?)```", API_DOCS_PATH.read_text(encoding="utf-8"), re.S)
    variables = {"EASG_URL": site.url, "EASG_TOKEN": team_tokens[0], "no_proxy": "*"}
    # A newline after each command separates the responses.
    script = "".join(f"{line}\necho\n" for line in example.splitlines())
    result = subprocess.run(
        ["sh", "-ec", script], capture_output=True, cwd=site.directory, env=os.environ | variables, timeout=60
    )
    assert result.returncode == 0, result.stderr

    submission, team_submissions, ranking = (json.loads(line) for line in result.stdout.splitlines() if line)
    assert [item["id"] for item in team_submissions["results"]] == [submission["id"]]
    assert site.wait_for_result(team_tokens[0], submission["id"])["status"] == "scored"
    assert {row["reference"] for row in ranking["results"]} == {True}  # the upload is private
