import json

import pytest
from click.testing import CliRunner

from baselines.language.dry_run import subsample_task
from baselines.provenance import build_submission_fields
from baselines.registry import METHODS
from baselines.runner import build_run_config
from easg.commands.baseline import command as baseline_command
from tests.baselines.language.chat_server import build_completion_response


@pytest.fixture
def run_command(chat_server, sample_source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = "run llm-anticipation --track anticipation-t5 --split sample --model echo-model --json --data"
    return lambda *extra_arguments: CliRunner().invoke(
        baseline_command, [*arguments.split(), str(sample_source), *extra_arguments]
    )


def test_dry_run_estimate_matches_sent_requests(run_command, chat_server, tmp_path):
    estimate = json.loads(run_command("--dry-run", "--limit", "9").stdout)
    assert chat_server.requests == []
    assert list(tmp_path.iterdir()) == []

    run_command("--limit", "4")
    assert (
        json.loads(run_command("--dry-run", "--limit", "9").stdout)["cached"]
        == len(chat_server.requests)
        == 4
    )
    run_command("--limit", "9")
    character_count = sum(
        len(message["content"]) for request in chat_server.requests for message in request["messages"]
    )
    assert estimate == {
        "requests": len(chat_server.requests),
        "cached": 0,
        "input_tokens": pytest.approx(character_count / 4, rel=0.01),
        "most_output_tokens": 256 * len(chat_server.requests),
    }


def test_limited_run_scores_subset_without_output_file(run_command, get_task, tmp_path):
    targets = subsample_task(get_task("anticipation-t5"), 20, seed=0).labels["live"].targets
    repeat_count = sum(not target.is_action_change for target in targets)
    assert 0 < repeat_count < 20
    result = json.loads(run_command("--limit", "20").stdout)
    assert result["metrics"]["action_top1"] == pytest.approx(100 * repeat_count / 20)
    assert [path.name for path in tmp_path.iterdir()] == ["replies"]


def test_unparsable_completions_are_counted(run_command, chat_server):
    chat_server.build_response = lambda request: build_completion_response(
        "take cup" if len(chat_server.requests) > 2 else "I cannot say."
    )
    (warning,) = json.loads(run_command("--limit", "5", "--concurrency", "1").stdout)["warnings"]
    assert "misses, and the file has no others for 2 samples" in warning


@pytest.mark.parametrize("extra_arguments", [["--submit"], ["--out", "file.json"]])
def test_limit_is_rejected_with_submit_or_out(extra_arguments, run_command, chat_server):
    result = run_command("--limit", "5", *extra_arguments)
    assert (result.exit_code, chat_server.requests) == (2, [])
    assert "--limit makes no submission" in result.stderr


def test_submission_fields_include_model_and_omit_base_url(chat_server):
    options = {"model": "echo-model", "base_url": chat_server.url, "representation": "narrations"}
    fields = build_submission_fields(
        build_run_config(METHODS["llm-summarization"], "summarization", "val", options), "val"
    )
    assert "echo-model" in fields["method"]
    assert (fields["representation"], fields["provenance"]["device"]) == ("narrations", "endpoint")
    assert "127.0.0.1" not in json.dumps(fields)


def test_incomplete_responses_are_reported(run_command, chat_server, caplog):
    chat_server.build_response = lambda request: build_completion_response("take cup", "length")
    assert run_command("--limit", "3").exit_code == 0
    assert "Incomplete: 3 of the replies reached --max-tokens" in caplog.text


def test_provenance_has_the_sent_parameters(run_command, chat_server):
    chat_server.build_response = lambda request: (
        (400, "temperature is deprecated") if "temperature" in request else build_completion_response("")
    )
    run_command("--limit", "1")
    run = build_run_config(METHODS["llm-anticipation"], "anticipation-t5", "val", {"model": "echo-model"})
    provenance = build_submission_fields(run, "val")["provenance"]
    assert json.loads(provenance["request_parameters"]) == {"max_tokens": 256, "seed": 0}
