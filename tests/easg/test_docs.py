"""The examples of docs/command.md, docs/python.md and docs/data.md."""

import re

import easg
from easg.errors import ExitCode
from evaluation.datasets.ego4d_easg.master_file import read_master_file
from evaluation.datasets.ego4d_easg.statistics import compute_dataset_statistics
from tests.documents import extract_code_blocks, extract_shell_commands, read_doc_page


def test_command_page_examples_run(server_with_worker, run_cli, monkeypatch):
    monkeypatch.delenv("EASG_URL")
    monkeypatch.delenv("EASG_TOKEN")
    for arguments in extract_shell_commands("command.md"):
        result = run_cli(
            *(argument.replace("https://easg.example.org", server_with_worker.url) for argument in arguments),
            input=server_with_worker.token,
        )
    assert "My method" in result.stdout


def test_documented_exit_codes_match_exceptions():
    rows = re.findall(r"^\| (\d+) \| .* \|(?: `(\w+)`)? \|$", read_doc_page("command.md"), re.MULTILINE)
    assert [int(code) for code, _ in rows] == [0, *ExitCode]
    assert all(getattr(easg, name).exit_code == int(code) for code, name in rows if name)


def test_python_page_examples_run(server_with_worker, capsys):
    for block in extract_code_blocks("python.md", "python"):
        exec(block, {})
    stdout = capsys.readouterr().out
    assert "'with_constraint_r20': " in stdout
    assert "The prediction is missing" in stdout


def test_data_page_commands_run(run_python):
    for arguments in extract_shell_commands("data.md"):
        result = run_python("-m", "easg", *arguments)
    assert "with_constraint_r20" in result.stdout


def test_documented_master_file_parses(working_directory):
    (working_directory / "master.json").write_text(extract_code_blocks("data.md", "json")[0])
    (clip,) = read_master_file(working_directory / "master.json").values()
    assert [
        len(boxes) for boxes in clip.get_normalized_boxes(clip.graphs[0], clip.graphs[0].action.noun)
    ] == [0, 2, 0]


def test_documented_split_sizes_match_real_dataset(real_dataset):
    sizes_by_split = compute_dataset_statistics(real_dataset).sizes_by_split
    for name in ("train", "val"):
        counts = [
            sizes_by_split[name][title]
            for title in ("Clips", "Graphs with boxes", "Slots", "Triplets", "Graphs")
        ]
        assert f"| `{name}` | {' | '.join(f'{count:,}' for count in counts)} |" in read_doc_page("data.md")
