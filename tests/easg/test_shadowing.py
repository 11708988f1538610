"""The command and the Python API in a directory that contains a user's `evaluation.py` and `baselines/`."""

import json

import pytest


@pytest.fixture(autouse=True)
def _create_shadowing_modules(working_directory):
    (working_directory / "evaluation.py").write_text("OWNER = 'user'")
    (working_directory / "baselines").mkdir()
    (working_directory / "baselines" / "__init__.py").write_text("OWNER = 'user'")


def test_command_imports_bundled_packages(run_python):
    board_options = "--track", "anticipation-t5", "--split", "sample"
    run_python("-m", "easg", "baseline", "run", "recent", *board_options, "--out", "recent.json")
    result = json.loads(run_python("-m", "easg", "score", "recent.json", "--json").stdout)
    assert result["metrics"]["action_top5"] > 0


def test_write_and_submit_do_not_import_shadowed_names(server_with_worker, run_python, write_predictions):
    script = f"""
import json, sys
import easg

predictions = json.load(open({write_predictions(1).name!r}))["predictions"]
path = easg.write("submission.json", predictions)
submission = easg.submit(path, "anticipation-t5", "sample", method="Test")
module_names = [name for name in sys.modules if name.startswith(("evaluation", "baselines"))]
print(submission["metrics"]["action_top5"], module_names)
"""
    assert run_python("-c", script).stdout == "100.0 []\n"


@pytest.mark.parametrize("import_user_modules_first", [True, False])
def test_load_and_score_preserve_user_modules(run_python, import_user_modules_first):
    script = f"""
{"import evaluation, baselines" * import_user_modules_first}
import easg

board = easg.load("edge-cls", "sample")
predictions = [{{"slots": [{{"relation": "dobj"}}] * len(graph.slots)}} for graph in board.samples]
path = board.write("submission.json", predictions)
try:
    board.score({{}})
except easg.InvalidFile:
    import evaluation, baselines
    print(board.score(path).score > 0, evaluation.OWNER, "and", baselines.OWNER)
"""
    assert run_python("-c", script).stdout == "True user and user\n"
