import csv
import io
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from leaderboard.submissions import exports

NAMES = ["<script>", "=1+1", "a|b", "50%_&", "张伟", r"\input{x} ~^$#", "[x](y) *Zoë* `Łódź` --", '"Đ" ’ 😀']


@pytest.fixture
def fetch_export(board, create_user, upload_submission, client):
    for index, name in enumerate(NAMES):
        upload_submission(create_user(name), board, 1 - index / 100, method=name)
    return lambda export_format: client.get(f"/api/v1/boards/anticipation-t5/sample/export/{export_format}/")


def test_names_are_escaped_in_csv_json_and_markdown(fetch_export):
    rows = list(csv.DictReader(io.StringIO(fetch_export("csv").content.decode("utf-8-sig"))))[: len(NAMES)]
    expected_names = [name.replace("=1", "'=1") for name in NAMES]
    assert [row["team"] for row in rows] == [row["method"] for row in rows] == expected_names
    assert (rows[0]["action_top5"], rows[0]["action_top5_low"]) == ("100.0", "100.0")

    assert [row["team"] for row in fetch_export("json").json()["results"]][: len(NAMES)] == NAMES

    tokens = MarkdownIt().enable("table").parse(fetch_export("md").content.decode())
    cells = [[(part.type, part.content) for part in token.children] for token in tokens if token.children]
    assert all(cells.count([("text", name)]) == 2 for name in NAMES)


@pytest.mark.parametrize("program", ["pdflatex", "xelatex"])
def test_latex_table_compiles(request, tmp_path, program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    (tmp_path / "table.tex").write_bytes(request.getfixturevalue("fetch_export")("tex").content)
    (tmp_path / "paper.tex").write_text(r"\documentclass{article}\begin{document}\input{table}\end{document}")
    command = [program, "-interaction=nonstopmode", "-halt-on-error", "paper"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert process.returncode == 0, process.stdout[-1500:]
    assert "Missing character" not in (tmp_path / "paper.log").read_text(errors="replace")


def test_unknown_format_and_excess_rows_are_rejected(board, client, monkeypatch):
    url_template = "/api/v1/boards/anticipation-t5/sample/export/{}/"
    assert "csv, json, md, tex" in client.get(url_template.format("xlsx")).json()["detail"]
    monkeypatch.setattr(exports, "MAX_EXPORT_ROWS", 1)
    assert "Filter it" in client.get(url_template.format("csv")).json()["detail"]
